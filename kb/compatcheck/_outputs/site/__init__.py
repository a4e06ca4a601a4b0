"""The static site. Every link is relative, so that it works from `file://` and under any sub-path."""

from __future__ import annotations

from pathlib import Path

from compatcheck._knowledge.index.read import Index
from compatcheck._outputs.site.folder import replacing
from compatcheck._outputs.site.pages import site_files


def build_site(out: Path, index: Index, base_url: str = "") -> int:
    """Returns the number of pages. `base_url` is where the site will be served, for the feed and the sitemap."""
    pages = 0
    with replacing(out) as draft:
        for name, content in site_files(index, base_url and base_url.rstrip("/") + "/"):
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content.encode() if isinstance(content, str) else content)
            pages += name.endswith(".html")
    return pages
