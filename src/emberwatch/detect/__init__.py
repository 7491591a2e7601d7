"""Samples and frames in, events out. No clock, thread or socket: time comes with the data."""
