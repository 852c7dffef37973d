"""Shards, compression, particles and partial reads."""
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness import simulations
from harness.bench import Bench
from harness.case import CUBES, SMALL, STRIDED, Case, spelled
from harness.contenders import DEVICE, KILN, PEERS, SHARDED, Contender
from harness.report import Target, at_least, at_most, either, mebibytes, percent, seconds, times
from harness.results import Results

Rows = Iterator[Target]
ZSTD = Contender("kiln-zstd", "kiln", "compress=zstd")
GZIP = Contender("hdf5-gzip", "hdf5", "gzip", "romio")


def beside_peers(results: Results, name: str, action: str) -> str:
    return (f"{seconds(results.median(name, action))} s, "
            f"{times(results.speedup(name, PEERS, action))} {results.fastest(PEERS, action)}")


def sharded(bench: Bench, case: Case) -> Rows:
    others = [replace(each, restores=False) for each in [*DEVICE, *PEERS]]
    results = bench.race(bench.sized(case), {}, [SHARDED, *others])
    ratio, share = (results.speedup(SHARDED.name, group, "save") for group in (PEERS, DEVICE))
    figure = f"{beside_peers(results, SHARDED.name, 'save')}, {percent(share)} of the device"
    if case is SMALL:
        yield "sharded save, small", figure, "1.5x", at_least(ratio, 1.5)
    else:
        yield (f"sharded save, {case.name}", figure, "3x or 95%",
               either(at_least(ratio, 3), at_least(share, 0.95)))


def compressed(bench: Bench, name: str, element: int) -> Rows:
    data = simulations.computed(name, bench.cache)
    case = bench.sized(Case(name, simulations.SHAPE, (2, 1, 1), element=element, data=data))
    contenders = [ZSTD, GZIP]
    if name == "cloud":
        one_step = np.fromfile(data, np.float32).max() / 2**16
        contenders.append(replace(ZSTD, name="kiln-lossy", words=(f"tolerance={one_step}",)))
    results = bench.race(case, {}, contenders)
    ratio = results.speedup(ZSTD.name, [GZIP], "save")
    ours, theirs, lossy = (results.median(each, "bytes_stored")
                           for each in (ZSTD.name, GZIP.name, "kiln-lossy"))
    yield (f"lossless save, {name}", f"{seconds(results.median(ZSTD.name, 'save'))} s, "
           f"{times(ratio)} hdf5-gzip", "5x", at_least(ratio, 5))
    yield (f"lossless size, {name}", f"{times(case.bytes / ours)} smaller, "
           f"{percent(ours / theirs)} of hdf5-gzip", "at most 102%", at_most(ours / theirs, 1.02))
    if name == "cloud":
        yield ("16-bit size, cloud", f"{times(case.bytes / lossy)} smaller", "10x",
               at_least(case.bytes / lossy, 10))


def particles(bench: Bench) -> Rows:
    case = Case("particles", (10_000_000,), (2,), fields=7, restore_grid=(3,))
    results = bench.race(bench.sized(case), {}, [replace(KILN, words=("lists=1",)), *PEERS])
    for action, ranks in [("save", case.ranks), ("restore", case.restore_ranks)]:
        yield (f"particles, {action} on {ranks} ranks", beside_peers(results, "kiln", action),
               "1x", at_least(results.speedup("kiln", PEERS, action), 1))


def box(bench: Bench) -> Rows:
    case = bench.sized(Case("box", (512, 512, 512), (2, 2, 2), ranks=8, restore_grid=(1, 1, 1)))
    edge = case.shape[0] // 16
    folder = bench.stored(case, SHARDED).parent
    read = []
    for start in (0, 3 * edge + edge // 3, 8 * edge - edge // 2):  # a corner, inside, all shards
        window = (f"start={spelled((start,) * 3)}", f"count={spelled((edge,) * 3)}")
        read.append(bench.drive(case, replace(KILN, words=window), "restore", folder)["bytes_read"])
    share = max(read) / case.bytes
    yield (f"a {edge}^3 box, the worst of 3", f"reads {mebibytes(max(read))}, {percent(share)}",
           "under 2%", at_most(share, 0.02))


def run(bench: Bench) -> None:
    parts = {case.name: sharded(bench, case) for case in (SMALL, STRIDED, CUBES)}
    parts["box"] = box(bench)
    for name, element in [("smooth", 8), ("turbulent", 4), ("cloud", 4)]:
        parts[name] = compressed(bench, name, element)
    parts["particles"] = particles(bench)
    bench.report.targets(row for name, rows in parts.items() if bench.wants(name) for row in rows)
