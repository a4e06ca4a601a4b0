"""What goes with each release of torch, a runtime or an SDK, and with each GPU: the answers of `compatcheck matrix`."""

from __future__ import annotations

from packaging.version import Version

from compatcheck._advice.matrix.targets import SDKS, targets_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.facts import Fact, Facts
from compatcheck._outputs.site.operators import series_of


def releases_with_pages(index: Index) -> dict[str, list[str]]:
    """For each subject, the series or releases that have a page, newest first."""
    found = {
        "torch": {series_of(str(release)) for release in Releases(index, Facts("")).listed("torch") if release.major}
    }
    for table in index.documents("operators").values():
        found.setdefault(index.aliases.subject(table["subject"]), set()).update(map(series_of, table["releases"]))
    for subject in [*found, *SDKS]:
        targets = targets_of(Fact.within(subject), Facts(""), index)
        found.setdefault(subject, set()).update(target.release for target in targets)
    return {subject: sorted(releases, key=Version, reverse=True) for subject, releases in found.items()}
