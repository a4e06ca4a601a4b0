"""The data that the box on the home page answers from."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from compatcheck._outputs.site.catalogue import Catalogue, subject_path


def box_files(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    yield "static/records.js", f"window.compatcheck = {json.dumps(_search_data(catalogue), separators=(',', ':'))};\n"


def _search_data(catalogue: Catalogue) -> dict[str, Any]:
    """What search.js needs to match a pasted text as `diagnose` does, and to look up words."""
    vocabulary, aliases = catalogue.index.document("text"), catalogue.index.aliases
    others = {module.lower(): subject for module, subject in aliases.modules.items()}
    others |= {member: name for name, family in aliases.families.items() for member in family.members}
    return {
        "codes": vocabulary["codes"],
        "margins": vocabulary["margins"],
        "aliases": {**aliases.conda, **others},
        "subjects": {subject: [catalogue.label(subject), subject_path(subject)] for subject in catalogue.about},
        "entries": [
            {
                "id": entry.id,
                "title": entry.title,
                "when": " and ".join(getattr(entry, "when", ())),
                "subjects": catalogue.subjects(entry),
                "signatures": entry.signatures,
                "context": entry.context,
                "unless": entry.unless,
                "conclusive": entry.conclusive,
                "evidence": entry.evidence,
            }
            for entry in catalogue.live
        ],
    }
