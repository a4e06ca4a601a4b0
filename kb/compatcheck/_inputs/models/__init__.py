"""Checkouts of known projects, and model files."""
