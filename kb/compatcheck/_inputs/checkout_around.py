"""Adds to the facts of a dependency file, or of an environment, the checkout that they serve."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from compatcheck._inputs.lockfiles.source import STANDARD_INPUT
from compatcheck._inputs.models.checkout import checkout_facts
from compatcheck._inputs.source.own_code import code_around, named_code
from compatcheck._knowledge.index.read import Index
from compatcheck._model.code import OwnCode
from compatcheck._model.facts import Facts


def with_checkout(facts: Facts, index: Index) -> Facts:
    """The facts with the project's code and, for a known project, its place in that project's history.

    A file deeper in a project, such as docs/requirements.txt, is not what the project's own code runs under.
    What a notebook or a script installs is for its own code alone.
    """
    assert facts.project
    file = facts.project.file
    if file == STANDARD_INPUT:
        return facts
    if facts.project.medium in ("notebook", "script"):
        return replace(facts, code=named_code([file]))
    code = code_around(facts.project.folder, named=True)
    if code is None or code.root != facts.project.folder.resolve():
        return facts
    return _with(code, facts, index)


def with_checkout_here(facts: Facts, index: Index) -> Facts:
    """The facts with the project that the current folder lies in, if it lies in one."""
    code = code_around(Path.cwd(), named=True)
    return _with(code, facts, index) if code else facts


def _with(code: OwnCode, facts: Facts, index: Index) -> Facts:
    return replace(facts.updated(checkout_facts(code.root, index)), code=code)
