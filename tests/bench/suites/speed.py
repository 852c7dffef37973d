"""Save and restore beside the peers and the device."""
from dataclasses import replace

from harness import files
from harness.bench import Bench
from harness.case import CUBES, SLAB, SMALL, STRIDED, Case
from harness.contenders import DEVICE, DEVICE_AND_COPY, KILN, PEERS
from harness.report import at_least, at_most, either, mebibytes, percent, rate, seconds, times
from harness.results import ACTIONS, Results

# For save and restore: times the fastest peer, or share of the device. Either is enough.
GOALS: dict[Case, list[tuple[float, float]]] = {
    STRIDED: [(2.5, 0.9), (1.3, 0.9)], SLAB: [(0, 0.9), (0, 0.9)],
    CUBES: [(2.5, 0.9), (1.3, 0.9)], SMALL: [(1.0, 0), (1.0, 0)]}


def judge(bench: Bench, case: Case, results: Results, action: str,
          goal: tuple[float, float]) -> list[str]:
    ratio, share = (results.speedup("kiln", others, action) for others in (PEERS, DEVICE))
    ways = [(f"{goal[0]}x", ratio, goal[0]), (f"{goal[1]:.0%} of the device", share, goal[1])]
    return [case.name, action, seconds(results.median("kiln", action)),
            f"{seconds(results.best(PEERS, action))} {results.fastest(PEERS, action)}",
            times(ratio), rate(case.bytes, results.best(DEVICE, action)), percent(share),
            " or ".join(words for words, _, least in ways if least),
            bench.report.verdict(either(*(at_least(got, low) for _, got, low in ways if low)))]


def pairs(measured: dict[str, Results], suffix: str) -> list[list[str]]:
    return [[each.name, *(" / ".join(seconds(results.median(each.name, action + suffix))
                                     for action in ACTIONS) for results in measured.values())]
            for each in [KILN, *PEERS, *DEVICE, *DEVICE_AND_COPY]
            if any(each.name in results.samples for results in measured.values())]


def memory(bench: Bench, case: Case) -> list[str]:
    peaks = []
    for action in ACTIONS:
        bench.end_workers()  # an old process would reuse memory that it already holds
        peaks.append(bench.drive(case, KILN, action, bench.dir / "memory")[f"{action}_memory"])
    files.remove(bench.dir / "memory")
    return [case.name, mebibytes(case.bytes / case.fields), *map(mebibytes, peaks), "under 64 MiB",
            bench.report.verdict(at_most(max(peaks), 64 << 20))]


def run(bench: Bench) -> None:
    measured, rows = {}, []
    for case, goals in GOALS.items():
        if bench.wants(case.name):
            case = bench.sized(case)
            results = measured[case.name] = bench.race(
                case, {}, [KILN, *DEVICE, *DEVICE_AND_COPY, *PEERS])
            rows += [judge(bench, case, results, *pair) for pair in zip(ACTIONS, goals)]
    bench.report.table("Targets", ["case", "what", "Kiln", "fastest peer", "ratio", "device",
                                   "share", "target", "verdict"], rows)
    bench.report.table("Save / restore", ["library", *measured], pairs(measured, ""))
    bench.report.table("One-time set-up, outside those times", ["library", *measured],
                       [row for row in pairs(measured, "_setup") if "device" not in row[0]])
    if bench.wants("memory"):
        cases = [replace(STRIDED, shape=(edge,) * 3, fields=1) for edge in (256, 512)]
        bench.report.table("Kiln's extra memory per rank",
                           ["case", "field", "save", "restore", "target", "verdict"],
                           [memory(bench, bench.sized(case)) for case in cases])
