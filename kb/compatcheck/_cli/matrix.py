from __future__ import annotations

import json
import re
from dataclasses import asdict, replace
from typing import Annotated, Literal

import typer

from compatcheck._cli.options import Data, PlainFormat
from compatcheck._errors import InputError

_NUMBER = re.compile(r"\d{1,4}(\.\d{1,4}){0,2}")


def command(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[PACKAGE [VERSION]]", help="Such as: torch 2.3. Default: torch.")
    ] = None,
    gpu: Annotated[str | None, typer.Option(metavar="NAME", help="Such as 'RTX 4090', or a capability: 8.9.")] = None,
    driver: Annotated[str | None, typer.Option(metavar="VERSION", help="The NVIDIA driver, such as 550.54.")] = None,
    detect: Annotated[bool, typer.Option("--detect", help="Read platform, GPU and driver from this machine.")] = False,
    python_version: Annotated[str | None, typer.Option(metavar="X.Y", help="Only releases for this Python.")] = None,
    platform: Annotated[Literal["linux", "windows", "macos"] | None, typer.Option(help="Default: linux.")] = None,
    output: PlainFormat = "text",
    data: Data = None,
) -> None:
    """Say which versions, builds and Python go with a release, or with a GPU and driver."""
    from compatcheck._clause import is_package, parse_clause
    from compatcheck._cli.console import index_for, progress, terminal
    from compatcheck._facts import Fact, Facts
    from compatcheck._inputs.host import host_facts
    from compatcheck._inputs.text.gpus import gpu_statements
    from compatcheck._matrix import matrix_for
    from compatcheck._render.matrix import render_matrix

    index = index_for(data)
    machine = Facts("", {}).updated([Fact.named("host:os", "linux"), *(host_facts(index) if detect else ())])
    if machine.about("host:os").word == "linux" and machine.about("host:arch").word == "aarch64":
        raise InputError("--detect: the tables of builds are for x86-64, and this machine is aarch64")
    if detect and "gpu:driver" not in machine.known:
        progress("No NVIDIA driver answered on this machine; name a GPU with --gpu and --driver.")
    stated = [Fact.named("host:os", platform)] if platform else []
    if python_version:
        stated.append(Fact.series("python", _number("--python-version", python_version, r"3\.\d+(\.\d+)?", "3.11")))
    if driver:
        number = _number("--driver", driver, r"\d{3}(\..*)?", "550.54.14 (not the CUDA version beside it)")
        stated.append(Fact.exact("gpu:driver", number) if "." in number else Fact.series("gpu:driver", number))
    if gpu and re.fullmatch(r"\d\d?\.\d", gpu):
        stated.append(Fact.exact("gpu:capability", gpu))
    elif gpu:
        named = (
            gpu_statements(f"{brand} {gpu}", index.document("gpus")) for brand in ("NVIDIA", "RTX", "GTX", "Tesla")
        )
        if not (statement := next((one for found in named for one in found), None)):
            raise InputError(f"--gpu {gpu}: not a GPU that is listed; give its compute capability, such as 8.9")
        stated.append(statement.fact)

    # "torch 2.3" means the series, as it does in speech; "torch==2.3" is one release, as it is for pip.
    text = re.sub(r"(?<=\w) +(\d+(?:\.\d+)?)$", r" ==\1.*", " ".join(words or ["torch"]).strip())
    clause = parse_clause(re.sub(r"(?<=\w) +(?=\d)", " ==", text))
    if not is_package(clause.subject) or clause.versions.is_empty or " or " in clause.range:
        raise InputError(f"{text!r}: name one package and a version or range, such as: torch 2.3")
    package = Fact.within(index.aliases.conda.get(clause.subject) or clause.subject, clause.range)
    package = replace(package, text=package.text.removeprefix("=="))

    matrix = matrix_for(package, machine.updated(stated), index)
    as_json = json.dumps({"schema_version": 1, **asdict(matrix)}, indent=2)
    print(as_json if output == "json" else render_matrix(matrix, terminal()))


def _number(option: str, text: str, shape: str, example: str) -> str:
    if not (_NUMBER.fullmatch(text) and re.fullmatch(shape, text)):
        raise InputError(f"{option} {text}: write a version such as {example}")
    return text
