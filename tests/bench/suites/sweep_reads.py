"""The sweep through serial Python reads: kiln.open beside numpy.load."""
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from harness import files, sweep
from harness.bench import Bench
from harness.case import Case
from harness.contenders import KILN, SHARDED, Contender
from harness.reading import STATES, import_kiln, read_twice
from harness.report import pair, ratio, seconds

LAYOUTS = {
    KILN: sweep.named("1KB", "1MB", "125MB", "1.25GB", "primes", "1-D", "2-D", "5-D",
                      "8-byte-rows", "1-byte", "16-byte", "200-fields", "2000-fields"),
    SHARDED: sweep.named("125MB", "8-byte-rows", "2000-fields", "1000-boxes", "32-ranks"),
}
# Of every field. A cut along the last axis needs every block.
SELECTIONS: dict[str, Callable[[Case], Any]] = {
    "[...]": lambda case: ...,
    "[middle]": lambda case: np.s_[case.shape[0] // 2:case.shape[0] // 2 + 1],
    "[..., ::7]": lambda case: np.s_[..., ::7],
}


def measure(bench: Bench, case: Case, layout: Contender) -> list[str]:
    kiln = import_kiln(bench)
    store = bench.stored(case, layout)
    folder = bench.stored(case, Contender("npy", "kiln-npy")).parent
    arrays = {f"f{number}": folder / f"data.f{number}.npy" for number in range(case.fields)}

    def with_kiln(key: Any) -> list[Any]:
        with kiln.open(store) as checkpoint:
            return [checkpoint[name][key] for name in arrays]

    def with_numpy(key: Any) -> list[Any]:
        return [np.load(file) if key is ... else np.load(file, mmap_mode="r")[key].copy()
                for file in arrays.values()]

    trials = {}
    for name, select in SELECTIONS.items():
        key = select(case)
        expected = with_numpy(key)
        trials[f"kiln{name}"] = partial(read_twice, store, partial(with_kiln, key), expected)
        trials[f"numpy{name}"] = partial(read_twice, folder, partial(with_numpy, key), expected)
    label = sweep.label(case, layout)
    results = bench.race(replace(case, name=label), trials)
    files.remove(store.parent)
    files.remove(folder)
    taken = results.median
    return [label, pair(seconds(taken("kiln[...]", state)) for state in STATES),
            *(pair(ratio(taken(f"numpy{name}", state) / taken(f"kiln{name}", state))
                   for state in STATES) for name in SELECTIONS)]


def run(bench: Bench) -> None:
    bench.report.table(
        "Cold / warm, with opening, in times the speed of NumPy on .npy files (mapped for a part)",
        ["case", "[...], seconds", *SELECTIONS],
        [measure(bench, bench.sized(case), layout)
         for layout, cases in LAYOUTS.items() for case in cases if bench.wants(case.name)])
