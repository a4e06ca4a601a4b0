"""Renderings of a report or a record."""
