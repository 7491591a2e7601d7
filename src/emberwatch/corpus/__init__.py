"""Labelled data: manifests, splits and mixing."""
