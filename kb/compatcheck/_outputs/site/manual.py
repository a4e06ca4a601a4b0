"""The pages of `docs/`, as HTML."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup


@dataclass(frozen=True)
class ManualPage:
    """`README.md`, the table of contents, becomes the `index` page."""

    name: str
    title: str
    html: Markup


def manual_pages(docs: Path) -> Iterator[ManualPage]:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    for path in sorted(docs.glob("*.md")):
        tokens = markdown.parse(path.read_text(encoding="utf-8"))
        for token, inside in itertools.pairwise(tokens):
            if token.type == "heading_open":
                token.attrSet("id", re.sub(r"[^\w -]", "", inside.content.lower()).replace(" ", "-"))
            for child in inside.children or ():
                if child.type == "link_open" and "://" not in (address := str(child.attrGet("href"))):
                    child.attrSet("href", re.sub(r"\.md(?=#|$)", ".html", address.replace("README.md", "index.md")))
        html = markdown.renderer.render(tokens, markdown.options, {})
        # What scrolls sideways must be within reach of the keyboard.
        html = html.replace("<pre>", '<pre tabindex="0">').replace(
            "<table>", '<div class="scroll" tabindex="0"><table>'
        )
        name = "index" if path.stem == "README" else path.stem
        yield ManualPage(name, tokens[1].content.replace("`", ""), Markup(html.replace("</table>", "</table></div>")))
