"""What the bot was asked to do."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class BotOptions:
    """The options of `compatcheck bot`. `login` is the account that its token acts as, where GitHub will not say."""

    dry_run: bool = False
    label: str | None = None
    label_only: bool = False
    ask: bool = False
    online: bool = False
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    login: str = ""
