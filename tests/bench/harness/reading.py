"""Reads by this process, through Kiln's Python package or NumPy."""
import importlib
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import files
from .bench import Bench
from .worker import Failure

STATES = {"cold": files.evict, "warm": files.warm}


def import_kiln(bench: Bench) -> Any:
    sys.path.insert(0, bench.environment["PYTHONPATH"])
    return importlib.import_module("kiln")


def read_twice(path: Path, read: Callable[[], Sequence[Any]],
               expected: Sequence[Any]) -> dict[str, float]:
    """Warm means that the page cache holds all files below `path`."""
    seconds = {}
    for state, prepare in STATES.items():
        prepare(path)
        files.wake_memory(2 * sum(each.nbytes for each in expected))
        began = time.perf_counter()
        found = read()
        seconds[state] = time.perf_counter() - began
        if not all(np.array_equal(*each) for each in zip(found, expected, strict=True)):
            raise Failure(f"wrong cells were read from {path}")
        del found
    return seconds
