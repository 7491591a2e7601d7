"""Labelled data: manifests, import, near-duplicates, splits and mixing."""
