"""Versions in the banners, paths and error messages that `data/text.toml` describes."""

from __future__ import annotations

from collections.abc import Iterator

from compatcheck._inputs.logs.text.statements import Statement, stated
from compatcheck._inputs.logs.vocabulary import Vocabulary, squashed
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact


def read_statements(text: str, said: str, vocabulary: Vocabulary) -> Iterator[Statement]:
    """What each reader finds. Those of what people write see only `said`, the text without examples and hearsay."""
    for reader in vocabulary.readers:
        matches = reader.pattern.finditer(said if reader.rank == "written" else text)
        for groups in dict.fromkeys(match.groups("") for match in matches):
            for name, template in reader.facts.items():
                value = template.format("", *groups)
                if reader.values is not None:
                    value = reader.values.get(value.lower(), "")
                written = name.format("", *groups)
                subjects = vocabulary.names.get(squashed(written), (normalize(written),))
                yield from (Statement(_fact(subject, value), reader.rank) for subject in subjects if value)


def _fact(subject: str, value: str) -> Fact:
    if value == "absent":
        return Fact.absent(subject)
    if value[0] in "<>=":
        return Fact.within(subject, value)
    return stated(subject, value) if value[0].isdigit() else Fact.named(subject, value)
