"""The flags that `up` shares with the processes it starts."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

MAX_WORKERS = 256


def add_address(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="Address to listen on (default: %(default)s).")
    parser.add_argument(
        "--port",
        type=_whole_number(0, 65535),
        default=8000,
        help="Port to listen on; 0 picks a free one (default: %(default)s).",
    )


def add_workers(parser: ArgumentParser) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    parser.add_argument(
        "--workers",
        type=_whole_number(1, MAX_WORKERS),
        default=min(cores, 4),
        metavar="N",
        help="Processes that do background work (default: one for each core, at most 4).",
    )


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return parse
