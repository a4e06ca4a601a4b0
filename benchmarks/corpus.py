"""How the checks do on the corpus in tests/corpus. Installs nothing."""

import re
import sys
import tempfile
from pathlib import Path

import compatcheck

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from cases import blames, cases, is_caught, report_on_freeze, text


def show(label, answers):
    answers = list(answers)
    print(f"{label:<58}{sum(map(bool, answers)):>3} of {len(answers)}")


def sides_shown(case):
    """An answer must name both sides where the error output shows both."""
    output = re.sub(r"[-_.]+", "-", text(case, "error.txt").lower())
    return max(1, min(2, sum(name in output for name in case["culprits"] if name != "python")))


def first_answer(case):
    """A lead counts only for a report whose text cannot settle the cause."""
    report = compatcheck.diagnose(text(case, "report.md"))
    return next(iter(report.findings + (report.leads if case.get("leads_count") else ())), None)


with tempfile.TemporaryDirectory() as scratch:
    broken, working = (
        [(case, report_on_freeze(case, Path(scratch))) for case in cases("environments", outcome=outcome)]
        for outcome in ("broken", "works")
    )
show("broken, and a finding names both sides", (is_caught(report, case) for case, report in broken))
show("broken, and the recorded requirements check failed", (case["pip_check"] == "fails" for case, _ in broken))
show("broken, and an import in the recorded run failed", (case["fails_at"] == "import" for case, _ in broken))
show(
    "  of those, called broken", (report.verdict == "broken" for case, report in broken if case["fails_at"] == "import")
)
show("working, and called broken", (report.verdict == "broken" for _, report in working))
show("working, with any finding", (report.findings for _, report in working))
show("working, and the recorded requirements check failed", (case["pip_check"] == "fails" for case, _ in working))

found = [(case, compatcheck.diagnose(text(case, "error.txt")).findings) for case, _ in broken]
show("error output explained", (each and blames(each[0].subjects, case, sides_shown(case)) for case, each in found))

answers = [(case, first_answer(case)) for case in cases("reports")]
failures = [(case, answer) for case, answer in answers if case["kind"] != "other"]
show("reports of failures answered", (answer and blames(answer.subjects, case) for case, answer in failures))
show("  answers that were right", (blames(answer.subjects, case) for case, answer in failures if answer))
show("other reports blamed on a version", (a and a.kind == "version" for case, a in answers if case["kind"] == "other"))
