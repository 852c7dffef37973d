"""Fortran and Python beside C, and Python's files beside mpi4py and NumPy."""
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import files, report
from harness.bench import Bench
from harness.case import SMALL, STRIDED, TINY, Case
from harness.contenders import KILN, LANGUAGES, stepping
from harness.reading import STATES, import_kiln, read_twice
from harness.results import ACTIONS

CUBE = (512, 512, 512)
WRITES = {Case("npy-strided", CUBE, (1, 1, 2)): 2, Case("npy-slab", CUBE, (2, 1, 1)): 0}
READ = Case("read", CUBE, (1, 1, 1), ranks=1)


def beside_c(bench: Bench) -> None:
    callers = {language: KILN.called_from(language) for language in LANGUAGES}
    rows = []
    for case, allowance in [(STRIDED, 1.05), (SMALL, 1.20)]:
        if not bench.wants(case.name):
            continue
        results = bench.race(bench.sized(case), {}, callers.values())
        for language in LANGUAGES[1:]:
            for action in ACTIONS:
                ours, in_c = (results.median(callers[each].name, action)
                              for each in (language, "C"))
                rows.append([case.name, language, action, *map(report.seconds, (ours, in_c)),
                             report.times(ours / in_c), f"{allowance:.2f}x",
                             bench.report.verdict(report.at_most(ours / in_c, allowance))])
    bench.report.table("Beside C", ["case", "from", "call", "seconds", "C", "of C's time", "target",
                                    "verdict"], rows)


def idle_step(bench: Bench) -> None:
    if not bench.wants("step"):
        return
    steps = max(20_000 // bench.settings.shrink, 1)
    callers = [stepping("every=10m", steps).called_from(language) for language in LANGUAGES]
    results = bench.race(replace(TINY, name="step"), {}, callers)
    bench.report.table("A step with nothing due, in microseconds", LANGUAGES, [
        [report.seconds(results.median(each.name, "save") / steps * 1e6) for each in callers]])


def write_npy(bench: Bench, case: Case, axis: int, writer: str, io: str) -> dict[str, float]:
    file = bench.dir / "cube.npy"
    seconds = float(bench.output([*bench.mpirun(case.ranks), *bench.python("driver/write_npy.py"),
                                  file, writer, str(case.shape[0]), str(axis)],
                                 {"OMPI_MCA_io": io}))
    files.remove(file)
    return {"write": seconds}


def beside_mpi4py(bench: Bench) -> None:
    writers = {"kiln": ("kiln", "ompio"), "mpi4py-ompio": ("mpi4py", "ompio"),
               "mpi4py-romio": ("mpi4py", "^ompio")}
    rows = []
    for case, axis in WRITES.items():
        if not bench.wants(case.name):
            continue
        case = bench.sized(case)
        results = bench.race(case, {name: partial(write_npy, bench, case, axis, *writer)
                                    for name, writer in writers.items()})
        ours, *theirs = (results.median(name, "write") for name in writers)
        rows.append([case.name, *map(report.seconds, (ours, *theirs)),
                     report.times(min(theirs) / ours)])
    bench.report.table("A durable .npy on 2 ranks",
                       ["case", "save_npy", "subarray, OMPIO", "subarray, ROMIO", "speed-up"], rows)


def beside_numpy(bench: Bench) -> None:
    if not bench.wants(READ.name):
        return
    kiln = import_kiln(bench)
    case = bench.sized(READ)
    whole = np.random.default_rng(1).random(case.shape)
    file, store = bench.dir / "read.npy", bench.dir / "read.ckpt"
    np.save(file, whole)
    with kiln.Store(store) as saving:
        saving.bind("u", whole)
        saving.save(0)

    box = np.s_[10:20, :, 5]
    readers: dict[str, tuple[Path, Callable[[], Any], Any]] = {
        "numpy.load": (file, lambda: [np.load(file)], [whole]),
        "kiln.load_npy": (file, lambda: [kiln.load_npy(file)], [whole]),
        "kiln.open, all": (store, lambda: [kiln.open(store)["u"][...]], [whole]),
        "numpy.load, mapped, [10:20, :, 5]":
            (file, lambda: [np.load(file, mmap_mode="r")[box].copy()], [whole[box]]),
        "kiln.open, [10:20, :, 5]": (store, lambda: [kiln.open(store)["u"][box]], [whole[box]]),
    }
    results = bench.race(case, {name: partial(read_twice, *how) for name, how in readers.items()})
    bench.report.table("A serial read", ["call", "cold", "warm"], [
        [name, *(report.seconds(results.median(name, state)) for state in STATES)]
        for name in readers])


def run(bench: Bench) -> None:
    beside_c(bench)
    idle_step(bench)
    beside_mpi4py(bench)
    beside_numpy(bench)
