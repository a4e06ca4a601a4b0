"""Logs and bug reports: their tracebacks, and the versions that they state."""
