"""The box on the home page: its scripts, and the data that they answer from. docs/site-search.md lists the files."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from compatcheck._outputs.site.box.entries import EntryTables
from compatcheck._outputs.site.box.links import operator_links
from compatcheck._outputs.site.box.names import history_files, name_tables
from compatcheck._outputs.site.box.reading import list_tables, log_tables
from compatcheck._outputs.site.box.releases import release_tables
from compatcheck._outputs.site.box.subjects import subject_tables
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.operators import OperatorsPage
from compatcheck._system.locate import bundled

# Each script uses only those before it.
_SCRIPTS = """
    tools versions facts wording entries builds markers conda requirements lists releases verdict
    match logs stated ranking history missing guards operators errors
    question typednames relevance lookup answer render search
"""


def box_files(catalogue: Catalogue, operators: Sequence[OperatorsPage]) -> Iterator[tuple[str, str]]:
    """Each file with its path. The page loads `box.js`, and that loads other data when a question needs it."""
    index = catalogue.index
    parts = [_script("loading"), _as_script("core", _core(catalogue)), *map(_script, _SCRIPTS.split())]
    yield "static/box/box.js", "\n".join(parts)
    for name, data in [
        ("releases", release_tables(index)),
        ("operators", operator_links(operators)),
        *history_files(index),
    ]:
        yield f"static/box/data/{name}.js", _as_script(name, data)


def _script(name: str) -> str:
    return (bundled() / f"site/static/box/{name}.js").read_text(encoding="utf-8")


def _as_script(name: str, data: object) -> str:
    """Data in the one form that a page can load from `file://`."""
    return f"compatcheck.loading.receive({json.dumps(name)}, {json.dumps(data, separators=(',', ':'))});\n"


def _core(catalogue: Catalogue) -> dict[str, object]:
    return {
        **EntryTables(catalogue).tables(),
        **subject_tables(catalogue),
        "lists": list_tables(catalogue.index),
        "logs": log_tables(catalogue.index),
        "history": name_tables(catalogue.index),
    }
