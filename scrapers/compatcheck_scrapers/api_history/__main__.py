from __future__ import annotations

import argparse
import gc
import sys
from pathlib import Path

from compatcheck._errors import CompatcheckError
from compatcheck._store.locate import bundled, cache_folder
from compatcheck_scrapers.api_history import refresh_api_history

parser = argparse.ArgumentParser(description="Rewrite the history of libraries' names under data/api/.")
parser.add_argument("libraries", nargs="*", help="subjects from data/api-libraries.toml (default: all)")
parser.add_argument("--data", type=Path, default=bundled() / "data", help="the data folder")
parser.add_argument("--cache", type=Path, default=cache_folder() / "api", help="where read releases are kept")
options = parser.parse_args()
gc.set_threshold(200_000)  # millions of small sets, and no cycles
try:
    refresh_api_history(options.data, options.cache, options.libraries, lambda line: print(line, file=sys.stderr))
except CompatcheckError as error:
    parser.exit(2, f"{error}\n")
