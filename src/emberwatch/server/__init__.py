"""From an uplink to the person on duty."""
