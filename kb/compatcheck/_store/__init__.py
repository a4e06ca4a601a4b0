"""The data on disk: loading it, compiling it into an index, and reading that index."""
