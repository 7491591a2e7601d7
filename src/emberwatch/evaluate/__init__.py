"""Measuring and calibrating: scores are computed once, then replayed through the real decider."""
