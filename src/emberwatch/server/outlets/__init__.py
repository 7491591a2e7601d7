"""How the news gets out: notices, CAP, CSV and Home Assistant."""
