"""The versions that a log or a bug report states, as facts. What it does not state is unknown."""

from __future__ import annotations

from compatcheck._inputs.logs.log import Log, log_of
from compatcheck._inputs.logs.text.checkouts import stated_checkouts
from compatcheck._inputs.logs.text.gpus import gpu_statements
from compatcheck._inputs.logs.text.listings import listed_statements
from compatcheck._inputs.logs.text.prose import prose_statements
from compatcheck._inputs.logs.text.readers import read_statements
from compatcheck._inputs.logs.text.statements import settled, traced_statements
from compatcheck._inputs.logs.vocabulary import rewritten, vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Facts


def read_text(text: str, index: Index) -> Facts:
    return facts_in(log_of(text, index), index)


def facts_in(log: Log, index: Index) -> Facts:
    vocabulary = vocabulary_of(index)
    said = rewritten(log.text, ((pattern, "") for pattern in vocabulary.unsaid))
    statements = [
        *read_statements(log.text, said, vocabulary),
        *listed_statements(log.text, vocabulary, index.aliases),
        *prose_statements(said, vocabulary),
        *gpu_statements(said, index.document("gpus")),
        *traced_statements(log.tracebacks, index.aliases),
    ]
    checkouts = stated_checkouts(said, index.documents("checkouts").values(), index.document("text")["banners"])
    return Facts(log.source).updated([*settled(statements, index.aliases), *checkouts])
