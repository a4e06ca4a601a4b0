"""Checks: each turns facts into findings of one origin."""
