"""Finds failures by reading a package's releases, so that only what is likely to fail is run."""
