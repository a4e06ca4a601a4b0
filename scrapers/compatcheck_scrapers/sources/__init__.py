"""One module for each upstream source.

Each has `PAGES`, as `owner/repository/branch/path` on GitHub, and `scrape`, which takes their texts and gives tables.
"""
