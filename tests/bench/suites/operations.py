"""Background saves, the schedule, and the operators' commands."""
import json
import shutil
from collections.abc import Iterator
from dataclasses import replace

from harness import files
from harness.bench import Bench
from harness.case import SLAB, STRIDED, TINY, Case
from harness.contenders import BACKGROUND, DEVICE, MEMCPY, stepping
from harness.report import Target, at_least, at_most, percent, rate, seconds, times
from harness.worker import Failure

Rows = Iterator[Target]


def stall(bench: Bench, case: Case, goal: float) -> Rows:
    results = bench.race(case, {}, [replace(BACKGROUND, words=("compute=1",)), MEMCPY])
    stalled, first, beside, alone = (results.median(BACKGROUND.name, figure) for figure in
                                     ("save", "first_stall", "compute_beside", "compute_alone"))
    ratio = stalled / results.median(MEMCPY.name, "save")
    yield (f"stall, {case.name}", f"{seconds(stalled)} s, {times(ratio)} a memcpy",
           f"at most {goal}x", at_most(ratio, goal))
    bench.report.note(f"{case.name}: the first background save stalls {seconds(first)} s. Beside "
                      f"a later one, {seconds(alone)} s of computation take {seconds(beside)} s.")


def idle_step(bench: Bench) -> Rows:
    steps = max(200_000 // bench.settings.shrink, 1)
    results = bench.race(replace(TINY, name="step"), {}, [stepping("every=10m", steps)])
    each = results.median("kiln-step", "save") / steps * 1e6
    yield "kiln_step, nothing due", f"{seconds(each)} us", "under 5 us", at_most(each, 5)


def listing(bench: Bench) -> Rows:
    count = max(10_000 // bench.settings.shrink, 1)
    case = replace(TINY, name="list", tmpfs=True)  # spares the syncs of so many saves
    store = bench.dir / "many"
    shutil.copytree(bench.stored(case, stepping("every=1steps", count)), store)
    entries = json.loads(bench.output([bench.kiln, "list", "--json", store]))
    if [entry["status"] for entry in entries] != ["ok"] * count:
        raise Failure(f"kiln list did not find {count} sound checkpoints")
    results = bench.race(case, {"kiln": lambda: {"list": bench.timed([bench.kiln, "list", store])}})
    taken = results.median("kiln", "list")
    yield f"kiln list of {count:,}, warm", f"{seconds(taken)} s", "under 0.5 s", at_most(taken, 0.5)


def verification(bench: Bench) -> Rows:
    case = bench.sized(replace(SLAB, name="verify"))
    store = bench.stored(case)

    def verify() -> dict[str, float]:
        files.evict(store)
        return {"restore": bench.timed([bench.kiln, "verify", store])}

    results = bench.race(case, {"kiln": verify}, DEVICE)
    share = results.speedup("kiln", DEVICE, "restore")
    yield ("kiln verify", f"{rate(case.bytes, results.median('kiln', 'restore'))}, "
           f"{percent(share)} of the device", "80%", at_least(share, 0.8))


def run(bench: Bench) -> None:
    parts = {"slab": stall(bench, bench.sized(SLAB), 1.5),
             "strided": stall(bench, bench.sized(STRIDED), 3),
             "step": idle_step(bench), "verify": verification(bench), "list": listing(bench)}
    bench.report.targets(row for name, rows in parts.items() if bench.wants(name) for row in rows)
