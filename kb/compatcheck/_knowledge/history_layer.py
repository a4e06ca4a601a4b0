"""An index with further histories laid over it, for one run."""

from __future__ import annotations

from collections.abc import Mapping

from compatcheck._knowledge.history_file import HistoryFile
from compatcheck._knowledge.index.build import compile_contents
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.load import Contents


class IndexWithHistories(Index):
    """Its `api-libraries` lists only the bundled libraries, whose histories are whole."""

    def __init__(self, index: Index, histories: Mapping[str, HistoryFile]) -> None:
        layer = compile_contents(Contents(histories=dict(histories)), index.date)
        super().__init__([*index._layers, layer], index.date, index._history_folder)
