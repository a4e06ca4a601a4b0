"""The edges: files, text, child processes and the network."""
