"""The templates, with the functions that they may call."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, partial

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from compatcheck._model.clause import has_prefix, is_checkout, parse_clause
from compatcheck._model.record import Pairing
from compatcheck._outputs.render import matrix, words
from compatcheck._outputs.render.fixes import fix_in_words
from compatcheck._outputs.render.rows import Need, needs_of
from compatcheck._outputs.site import addresses, wording
from compatcheck._outputs.site.catalogue import Catalogue, entry_path, row_anchor, subject_path
from compatcheck._outputs.site.commands import INSTALLERS
from compatcheck._outputs.site.operators import series_of
from compatcheck._system.locate import bundled


def site_templates(catalogue: Catalogue, base_url: str) -> Environment:
    index = catalogue.index
    templates = Environment(
        loader=FileSystemLoader(bundled() / "site" / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        catalogue=catalogue, words=words, addresses=addresses, installers=INSTALLERS, base_url=base_url, date=index.date
    )

    @cache
    def prose(text: str) -> Markup:
        """A record's text, in which only backticks have a meaning."""
        return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(index.phrases.prose(text)))))

    templates.filters.update(
        entry_path=entry_path,
        row_anchor=row_anchor,
        subject_path=subject_path,
        prose=prose,
        clause_in_words=partial(wording.clause_in_words, phrases=index.phrases, days=catalogue.days_of_commits),
        clauses_in_words=partial(wording.clauses_in_words, phrases=index.phrases, days=catalogue.days_of_commits),
        range_with_days=partial(wording.range_with_days, days=catalogue.days_of_commits),
        fix_in_words=fix_in_words,
        limit_in_words=matrix.limit_in_words,
        record_severity=wording.record_severity,
        row_severity=wording.row_severity,
        other_partners=matrix.other_partners,
        partner_versions=matrix.partner_versions,
        partner_standing=matrix.partner_standing,
        needs=needs_of,
        newest_first=_newest_first,
        series=series_of,
    )
    templates.tests.update(
        pairing=lambda entry: isinstance(entry, Pairing),
        web=_is_web_address,
        checkout=is_checkout,
        prefixed=has_prefix,
        about_a_file=wording.concerns_a_file,
    )
    return templates


def _newest_first(needs: Iterable[Need]) -> list[Need]:
    """A pairing's needs by subject, and then by version, so that 2.10 comes before 2.9. Words go by the alphabet."""

    def key(need: Need) -> tuple[str, list[str], list[int]]:
        clauses = list(map(parse_clause, need.holder))
        numbers = re.findall(r"\d{1,9}", " ".join(clause.range for clause in clauses))
        return clauses[0].subject, sorted(clauses[0].words), [-int(number) for number in numbers]

    return sorted(needs, key=key)


def _is_web_address(text: str) -> bool:
    return bool(re.fullmatch(r"https?://\S+", text))
