"""The names that one release of a library offers, read from its files, and how they change over releases."""
