"""Scrapers: upstream compatibility tables into `data/scraped/`."""
