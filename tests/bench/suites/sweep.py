"""The sweep from C: inputs of every kind, beside the fastest peer.

The case 10GB runs only when it is named. It needs 20 GiB of memory.
"""
from collections.abc import Iterator
from dataclasses import replace

from harness import sweep
from harness.bench import Bench
from harness.case import Case
from harness.contenders import (BACKGROUND, DEVICE, KILN, MEMCPY, PEERS, PLAIN_MPIIO, SHARDED,
                                Contender)
from harness.report import Target, pair, ratio, seconds, times
from harness.results import ACTIONS, Results

MPIIO = Contender("kiln-mpiio", "kiln", "driver=mpiio")
# The fastest on such a split. There is no time for the others.
HUGE_PEERS = [each for each in PEERS if each.library == "adios2" or each.options == "chunked"]


def measure(bench: Bench, case: Case) -> Results:
    # The device reads back a file for each rank.
    device = [replace(each, restores=case.restore_ranks == case.ranks) for each in DEVICE]
    others = [MPIIO, *PEERS, *device, replace(BACKGROUND, restores=False), MEMCPY]
    if case is sweep.HUGE:
        bench.report.note("10GB has one round, beside ADIOS2, chunked HDF5 and a plain write.")
        for_page_cache = (f"wake={case.bytes // case.ranks}",)
        others = [replace(each, words=for_page_cache)
                  for each in [MPIIO, *HUGE_PEERS, replace(PLAIN_MPIIO, restores=False)]]
        others += DEVICE[1:2]
    return bench.race(bench.sized(case), {}, [KILN, SHARDED, *others])


def device_speedup(results: Results, action: str) -> float:
    """What bare direct I/O gains on the fastest peer, which is the most that a library can."""
    return results.best(PEERS, action) / results.best(DEVICE, action)


def row(case: Case, results: Results) -> list[str]:
    return [case.name, pair(seconds(results.median(KILN.name, action)) for action in ACTIONS),
            *(pair(ratio(results.speedup(ours.name, PEERS, action)) for action in ACTIONS)
              for ours in (KILN, SHARDED, MPIIO)),
            ratio(results.speedup(MPIIO.name, [PLAIN_MPIIO], "save")),
            pair(ratio(device_speedup(results, action)) for action in ACTIONS),
            pair(dict.fromkeys(results.fastest(PEERS, action) for action in ACTIONS))]


def in_background(case: Case, results: Results) -> list[str]:
    stall, durable = (results.median(BACKGROUND.name, each) for each in ("save", "until_durable"))
    return [case.name, seconds(stall), times(stall / results.median(MEMCPY.name, "save")),
            seconds(durable)]


def targets(measured: dict[Case, Results]) -> Iterator[Target]:
    saves, restores = ({case.name: results.speedup(sweep.judged(case).name, PEERS, action)
                        for case, results in measured.items() if sweep.counts(case, action)}
                       for action in ACTIONS)
    yield sweep.worst("worst saves", saves, least=sweep.NEAR_PEER)
    yield sweep.worst("worst cold restores", restores, least=sweep.NEAR_PEER)
    yield sweep.mean_of_saves("sharded from 100 fields", saves.values())
    for layout in (KILN, SHARDED):
        yield sweep.mean_of_saves(sweep.layout_of(layout),
                                  (results.speedup(layout.name, PEERS, "save")
                                   for results in measured.values()))
    yield sweep.worst("driver=mpiio against a plain write",
                      {case.name: results.speedup(MPIIO.name, [PLAIN_MPIIO], "save")
                       for case, results in measured.items()}, least=1)
    for layout in (KILN, SHARDED):
        yield sweep.tenfold(layout, measured, {action: (layout.name, action) for action in ACTIONS})


def run(bench: Bench) -> None:
    cases = [*sweep.CASES, sweep.LARGE, *([sweep.HUGE] if bench.settings.case else [])]
    measured = {case: measure(bench, case) for case in cases if bench.wants(case.name)}
    if not measured:
        return
    bench.report.table(
        "Save / restore, in times the fastest peer's speed (target: 0.91)",
        ["case", "seconds", "global", "sharded", "driver=mpiio", "of a plain write (1)",
         "device", "fastest peer"],
        [row(case, results) for case, results in measured.items()])
    _, bound, *_ = sweep.mean_of_saves("", (device_speedup(results, "save")
                                            for results in measured.values()))
    bench.report.note(f"Bare direct writes reach a geometric mean of {bound}.")
    bench.report.table("Background saves", ["case", "stall", "of a memcpy", "until durable"],
                       [in_background(case, results) for case, results in measured.items()])
    bench.report.targets(targets(measured))
