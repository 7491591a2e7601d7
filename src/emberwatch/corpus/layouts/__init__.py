"""Readers of the layouts in which people have labelled data."""
