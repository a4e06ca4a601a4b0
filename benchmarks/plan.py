"""CPU time of planning for 20 findings: old releases of many packages, beside today's NumPy, setuptools and others."""

import random
import statistics
import time

from compatcheck._advice.plan import finished
from compatcheck._checks.records import check_facts
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.facts import Facts
from compatcheck._model.pins import pinned_facts
from compatcheck._model.record import Record

FINDINGS = 20


def stack(index, seed):
    """The failing pins of records taken at random, as long as they agree, until there are enough findings."""
    records = [
        entry for entry in index.entries() if isinstance(entry, Record) and entry.reproducer and not entry.user_code
    ]
    random.Random(seed).shuffle(records)
    known = pinned_facts(["python==3.11.7"]).known
    for record in records:
        known = {**pinned_facts(record.reproducer.fails[0]).known, **known}
        report = check_facts(Facts("pins", known, complete=True), index)
        if len(report.findings) >= FINDINGS:
            return report
    raise SystemExit("too few records")


times = []
for seed in range(10):
    report, index = stack(open_index(), seed), open_index()
    start = time.process_time()
    plan = finished(report, index).plan
    times.append(1000 * (time.process_time() - start))
    print(
        f"{len(report.findings)} findings, {len(plan.clears)} cleared in {len(plan.install)} steps: {times[-1]:.0f} ms"
    )
print(f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
