"""Runs import statements until one fails. Run by the inspected Python, 3.6 or later.

Arguments: a file to write, then the statements. It gets a line for each that passed, and one for the failure.
"""

import sys

del sys.path[0]

import faulthandler  # noqa: E402
import os  # noqa: E402
import traceback  # noqa: E402


def root_cause(error):  # type: ignore[no-untyped-def]
    """Lazy modules wrap the real error. One that was merely being handled is passed over."""
    for _ in range(20):
        wrapped = error.__context__ if str(error.__context__) in str(error) else None
        if not (error.__cause__ or wrapped):
            break
        error = error.__cause__ or wrapped
    return error


def describe(error):  # type: ignore[no-untyped-def]
    root = root_cause(error)  # type: ignore[no-untyped-call]
    steps = [
        step for each in ([error] if root is error else [error, root]) for step in traceback.walk_tb(each.__traceback__)
    ]
    return {
        "error": f"{type(root).__name__}: {root}"[:2000].rstrip(": "),
        "missing": root.name if isinstance(root, ModuleNotFoundError) else None,
        "frames": [(frame.f_code.co_filename, frame.f_code.co_name) for frame, _ in steps[-200:]],
    }


def main():  # type: ignore[no-untyped-def]
    outcome, *statements = sys.argv[1:]
    del sys.argv[1:]  # some packages parse the command line as they are imported
    faulthandler.enable()
    with open(outcome, "w", buffering=1) as file:  # noqa: PTH123
        for statement in statements:
            try:
                exec(statement, {"__name__": "__main__"})
            except BaseException as error:
                file.write(ascii(describe(error)) + "\n")  # type: ignore[no-untyped-call]
                traceback.print_exception(type(error), error, error.__traceback__.tb_next)  # type: ignore[union-attr]
                break
            file.write("None\n")
    sys.stderr.flush()
    os._exit(0)  # a package's threads and exit handlers are no part of its import


if __name__ == "__main__":
    main()  # type: ignore[no-untyped-call]
