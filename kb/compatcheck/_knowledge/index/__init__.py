"""The SQLite index: compiling a data folder, caching the result, and reading it."""
