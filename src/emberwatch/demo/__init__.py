"""A generated scene and a simulated forest, to try the system with nothing to download."""
