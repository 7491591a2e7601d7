"""Files, devices and streams to 16 kHz mono samples and grey frames."""
