"""What `env` does, apart from how its options are read."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from compatcheck._checks.code import with_code
from compatcheck._checks.records import check_facts
from compatcheck._cli.checking import Checking
from compatcheck._cli.console import IMPORT_SECONDS, counting_files, progress
from compatcheck._inputs.environment import read_environment
from compatcheck._inputs.project_files import find_lockfile
from compatcheck._inputs.settings import read_settings
from compatcheck._inputs.source.own_code import code_around
from compatcheck._model.errors import InputError
from compatcheck._model.report import Verdict


def check_environment(
    *,
    python: Path | None,
    output: str,
    lock: Path | None = None,
    no_lock: bool = False,
    extra: list[str] | None = None,
    group: list[str] | None = None,
    no_default_groups: bool = False,
    environment: str | None = None,
    metadata_only: bool = False,
    imports: bool = False,
    import_timeout: int = IMPORT_SECONDS,
    verify_plan: bool = False,
    online: bool = False,
    upgrade: list[str] | None = None,
    assume: list[str] | None = None,
    ignore: list[str] | None = None,
    fail_on: Verdict | None = None,
    keep: list[str] | None = None,
    data: list[Path] | None = None,
) -> NoReturn:
    if upgrade and imports:
        raise InputError("--imports runs what is installed, and cannot go with --upgrade; use --verify-plan")
    run = Checking(output, assume, read_settings(ignore, keep, data, fail_on, project=lock))
    installed = read_environment(python, run.index, may_run=imports or verify_plan)
    installed = replace(installed, code=code_around(Path.cwd(), named=False))
    report = by_records = check_facts(run.assuming(installed), run.index)
    if not metadata_only:
        with counting_files() as count:
            report = with_code(report, run.index, progress=count)
        if online:
            from compatcheck._checks.names.online import with_boundaries

            report = with_boundaries(report, run.index, lambda index: with_code(by_records, index), progress)
    if imports:
        from compatcheck._checks.imports import check_imports

        report = check_imports(report, run.index, progress, import_timeout)
    if path := lock or (None if no_lock else find_lockfile()):
        from compatcheck._checks.drift import beside_lock
        from compatcheck._inputs.lockfiles import Selection, read_lockfile

        selection = Selection(None, None, extra or (), group or (), environment, not no_default_groups).suiting(
            installed
        )
        try:
            report = beside_lock(report, read_lockfile(path, run.index, selection), run.index, named=bool(lock))
        except InputError as error:
            if lock:
                raise
            report = replace(report, notes=(*report.notes, f"The project's lockfile was not compared: {error}."))
    run.finish(report, verify_plan=verify_plan, upgrade=upgrade or (), read_code=not metadata_only)
