"""The time that the site takes to build, and the compressed weight of its home page with all that it loads.

A build uses one core, so it is judged by CPU time, which depends less on other work.
The weight is of what Chromium asks for until the page is idle. Needs chromium and chromedriver.
"""

import functools
import gzip
import http.server
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

from common import VARIABLES
from selenium import webdriver

MOST_SECONDS, MOST_KILOBYTES, RUNS = 20, 300, 3


def build(out):
    """The CPU seconds and the wall seconds of one build."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    command = [sys.executable, "-m", "compatcheck", "site", "--out", out]
    subprocess.run(command, check=True, capture_output=True, env=VARIABLES)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.monotonic() - start


def loaded_by_home_page(site):
    asked = set()

    class Noting(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.add(site / urlsplit(self.path).path.lstrip("/"))

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-background-networking", "disable-component-update", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Noting, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
            browser.get(f"http://127.0.0.1:{server.server_port}/index.html")
            time.sleep(2)
        server.shutdown()
    return sorted(asked)


with tempfile.TemporaryDirectory() as scratch:
    site = Path(scratch, "site")
    build(site)  # compiles the index, in a checkout
    cpu, wall = map(statistics.median, zip(*(build(site) for _ in range(RUNS)), strict=True))
    weights = {path: len(gzip.compress(path.read_bytes(), 6)) / 1000 for path in loaded_by_home_page(site)}
    for path, weight in weights.items():
        print(f"{weight:6.1f} kB  {path.relative_to(site)}")
    total, pages = sum(weights.values()), len(list(site.rglob("*.html")))
print(f"home page: {total:.0f} kB with gzip (at most {MOST_KILOBYTES})")
print(f"build: {pages} pages in {cpu:.1f} s of CPU (at most {MOST_SECONDS}) and {wall:.1f} s of wall time")
sys.exit(total > MOST_KILOBYTES or cpu > MOST_SECONDS)
