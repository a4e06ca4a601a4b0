"""The process's entry point."""

import gc


def run() -> None:
    # Start-up makes many objects and no garbage. Searching them, then and at exit, would take a fifth of a check.
    gc.set_threshold(300_000)
    from compatcheck._cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
