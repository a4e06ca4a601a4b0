"""Times `compatcheck resolve` on checkouts, each after a first run that fills the download cache.

Arguments are the folders of cloned repositories. Needs a package index.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path


def resolved(folder):
    """The seconds that one run takes, and the environment that it gives."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "compatcheck", "resolve", "--format", "json", folder]
    done = subprocess.run(command, capture_output=True, text=True)
    return time.perf_counter() - start, json.loads(done.stdout)["environment"] if done.stdout else None


def main(folders):
    times = []
    for folder in folders:
        resolved(folder)
        seconds, environment = resolved(folder)
        times.append(seconds)
        result = (
            f"Python {environment['python']}, {len(environment['requirements'])} packages" if environment else "none"
        )
        print(f"{Path(folder).name:<28}{seconds:6.1f} s  {result}", flush=True)
    print(f"median {statistics.median(times):.1f} s, longest {max(times):.1f} s, over {len(times)} repositories")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
