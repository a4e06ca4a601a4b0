"""The pages that the box leads to for a version, a GPU or an operator."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from compatcheck._outputs.site.addresses import gpu_path, operator_path, release_path, releases_path
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.operators import OperatorsPage
from compatcheck._outputs.site.releases import releases_with_pages


def companion_links(catalogue: Catalogue) -> list[dict[str, str]]:
    """Each page with the clause `when` it answers a question. A clause with no range is for a name with no version."""
    return [{"when": when, "title": title, "href": href} for when, title, href in _companions(catalogue)]


def _companions(catalogue: Catalogue) -> Iterator[tuple[str, str, str]]:
    pages = releases_with_pages(catalogue.index)
    for subject, releases in pages.items():
        label = catalogue.label(subject)
        yield subject, f"What goes with each release of {label}", releases_path(subject)
        for release in releases:
            yield f"{subject} =={release}.*", f"What goes with {label} {release}", release_path(subject, release)
    for capability in catalogue.index.document("gpus")["capability"]:
        yield f"gpu:capability =={capability}", "What goes with this GPU", gpu_path(capability)
    builds = {row["when"][0]: row["builds"] for row in catalogue.index.document("scraped/torch-builds")["rows"]}
    for series in pages["torch"]:
        for major, minor in re.findall(r"cu(\d+)(\d)", " ".join(builds.get(f"torch =={series}.*", ()))):
            title = f"torch {series} has a build for CUDA {major}.{minor}"
            yield f"lib:cuda =={major}.{minor}.*", title, release_path("torch", series)


def operator_links(pages: Sequence[OperatorsPage]) -> dict[str, list[dict[str, str]]]:
    """The rows of each operator, by its name in lower case without its domain or underscores."""
    links = defaultdict(list)
    for page in pages:
        for operator in page.operators:
            key = re.split(r"[:.]", operator)[-1].lower().replace("_", "")
            address = operator_path(page.name, operator)
            links[key].append({"name": operator, "title": f"{operator}: {page.title}", "href": address})
    return links
