"""A generated scene, to try the detector with nothing to download."""
