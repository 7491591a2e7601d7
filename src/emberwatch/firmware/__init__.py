"""A bundle as a C library for Cortex-M, and what it costs there."""
