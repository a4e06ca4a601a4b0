"""The command's own patterns and tables for reading a text, so that the browser has no second copy of them.

They are private to their readers, and are taken from there on purpose. The box's tests compile each in Chromium.
"""

from __future__ import annotations

import re

from compatcheck._checks.errors import _PIPS_NOTICE, code_lines, history
from compatcheck._inputs import builds, conda, package_rows
from compatcheck._inputs.lockfiles import formats, lists, requirement_lines, target
from compatcheck._inputs.logs import tracebacks
from compatcheck._inputs.logs.text import listings, prose
from compatcheck._inputs.logs.text.statements import RANKS
from compatcheck._inputs.logs.vocabulary import vocabulary_of
from compatcheck._knowledge.index.read import Index

_VERBOSE_FILLER = re.compile(r"(\\.|\[(?:\\.|[^\]])*\])|\s+|#.*")


def for_browser(pattern: re.Pattern[str]) -> list[str]:
    """The arguments of `new RegExp`. Older browsers lack `(?-i:`, so there letter case ceases to count."""
    source = pattern.pattern
    if pattern.flags & re.VERBOSE:
        source = _VERBOSE_FILLER.sub(lambda found: found[1] or "", source)
    source = re.sub(r"\(\?P=(\w+)\)", r"\\k<\1>", source).replace("(?P<", "(?<").replace("(?-i:", "(?:")
    flags = {"i": re.IGNORECASE, "m": re.MULTILINE}
    return [source, "".join(letter for letter, flag in flags.items() if pattern.flags & flag)]


def _patterns(**patterns: re.Pattern[str]) -> dict[str, list[str]]:
    return {name: for_browser(pattern) for name, pattern in patterns.items()}


def list_tables(index: Index) -> dict[str, object]:
    rules = index.document("conda")
    return {
        "patterns": _patterns(
            terminalLine=formats._TERMINAL_LINE,
            toml=formats._TOML,
            setup=formats._SETUP,
            rule=lists._RULE,
            pin=lists._PIN,
            exportHeader=lists._EXPORT_HEADER,
            condaSpec=lists._CONDA_SPEC,
            condaOnlySpec=lists._CONDA_ONLY_SPEC,
            pipHeader=package_rows.PIP_HEADER,
            condaHeader=package_rows.CONDA_HEADER,
            row=package_rows._ROW,
            buildString=package_rows._BUILD_STRING,
            option=requirement_lines._OPTION,
            editable=requirement_lines._EDITABLE,
            variable=requirement_lines._VARIABLE,
            location=requirement_lines._LOCATION,
            markerStart=requirement_lines._MARKER_START,
            archive=requirement_lines._ARCHIVE,
            spec=conda._SPEC,
            exported=conda._EXPORTED,
            cudaBuild=conda._CUDA_BUILD,
            native=re.compile(rules["native"]),
            localBuild=builds._LOCAL,
        ),
        "alwaysNative": rules["always_native"],
        "cudaBuilds": rules["cuda_builds"],
        "condaNames": index.aliases.conda,
        "leaders": {
            name: {"index": leader["index"].partition("{build}")[0], "builds": leader["builds"]}
            for name, leader in index.document("plan")["leaders"].items()
        },
        "pythonsToTry": target._PYTHONS_TO_TRY,
        "builds": _build_rules(index),
        "libraries": index.document("builds")["libraries"],
    }


def _build_rules(index: Index) -> dict[str, list[dict[str, object]]]:
    """For each package whose build matters, what a plain pin means on Linux. One that follows torch has no rows."""
    found: dict[str, list[dict[str, object]]] = {}
    for name, rules in index.document("builds")["packages"].items():
        scraped = index.document(f"scraped/{rules['scraped']}")["rows"] if "scraped" in rules else []
        rows = [] if rules.get("follows_torch") else [*rules.get("defaults", ()), *scraped]
        found[name] = [{"when": row["when"][0], "cuda": row["cuda"], "cudnn": row.get("cudnn")} for row in rows]
    return found


def log_tables(index: Index) -> dict[str, object]:
    vocabulary, text = vocabulary_of(index), index.document("text")
    wordings = [re.compile(pattern, re.IGNORECASE) for pattern in index.document("errors")["patterns"]]
    return {
        "patterns": _patterns(
            part=tracebacks._PART,
            installed=tracebacks._INSTALLED,
            native=tracebacks._NATIVE,
            pythonsOwn=tracebacks._PYTHONS_OWN,
            version=prose._VERSION,
            word=prose._WORD,
            glued=prose._GLUED,
            pinned=listings._PINNED,
            fromImport=code_lines.FROM_IMPORT,
            compound=history._COMPOUND,
            libraryFolder=history._LIBRARY_FOLDER,
            vendored=vocabulary.vendored,
            found=vocabulary.found,
            installFailed=vocabulary.crashes["The installation failed"],
            pipsNotice=_PIPS_NOTICE,
        ),
        "codes": text["codes"],
        "margins": text["margins"],
        "unsaid": list(map(for_browser, vocabulary.unsaid)),
        "crashes": list(map(for_browser, vocabulary.crashes.values())),
        "checks": list(map(for_browser, vocabulary.version_checks)),
        "refusals": list(map(for_browser, vocabulary.version_refusals)),
        "missingNames": list(map(for_browser, wordings)),
        "operators": [
            {
                "signature": wording["signature"],
                "patterns": [for_browser(re.compile(pattern)) for pattern in wording["patterns"]],
            }
            for wording in index.document("errors")["operators"]
        ],
        "readers": [
            {"pattern": for_browser(each.pattern), "facts": each.facts, "rank": each.rank, "values": each.values}
            for each in vocabulary.readers
        ],
        "ranks": RANKS,
        "names": vocabulary.names,
        "fillers": text["fillers"],
        "fourPart": text["four_part"],
        "gpus": {name: number for number, names in index.document("gpus")["capability"].items() for name in names},
    }
