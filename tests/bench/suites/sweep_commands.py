"""The sweep through the command: verify, diff, import and export.

--only takes verify, diff, device, cp, npy, bin, h5 and nc.
"""
from collections.abc import Iterator

from harness import files, sweep
from harness.bench import Bench, Trial
from harness.case import Case
from harness.commands import FORMATS, MOST_COPIES, MOST_MEMORY, Stored
from harness.contenders import DEVICE, KILN, SHARDED, Contender
from harness.report import Target, at_most, mebibytes, pair, percent, ratio, seconds
from harness.results import Results

# How ranks held the cells leaves no trace in the global layout's files.
LAYOUTS = {
    KILN: sweep.named("1KB", "1MB", "12.5MB", "125MB", "1.25GB", "primes", "1-D", "2-D", "5-D",
                      "8-byte-rows", "1-byte", "16-byte", "20-fields", "200-fields", "2000-fields",
                      "1000-boxes", "tmpfs", "warm"),
    SHARDED: sweep.named("12.5MB", "125MB", "8-byte-rows", "20-fields", "200-fields",
                         "2000-fields", "10-boxes", "100-boxes", "1000-boxes", "32-ranks"),
}
READS = {"verify": 1, "diff": 2}  # and the checkpoints that each reads
CONVERSIONS = ["export", "import"]
STREAMING = 50e6  # bytes; below this, starting a process is much of the time

Measured = dict[Contender, dict[Case, Results]]


def measure(bench: Bench, case: Case, layout: Contender) -> Results:
    stored, other = Stored(bench, case, layout), bench.stored(case, SHARDED)
    trials: dict[str, Trial] = {"verify": lambda: stored.run("verify", [stored.store]),
                                "diff": lambda: stored.run("diff", [stored.store, other])}
    as_many_bytes = Case(sweep.label(case, layout), (max(case.bytes // 8, 2),), (2,))
    results = bench.race(as_many_bytes, trials | stored.conversions(), [] if case.tmpfs else DEVICE)
    files.remove(stored.folder)
    files.remove(other.parent)
    return results


def of_device(results: Results, command: str) -> float:
    return READS[command] * results.best(DEVICE, "restore") / results.median(command, command)


def of_copy(results: Results, kind: str, command: str) -> float:
    return results.median(kind, command) / results.median("cp", "copy")


def row(name: str, results: Results) -> list[str]:
    return [name,
            *(f"{seconds(results.median(each, each))} ({percent(of_device(results, each), 0)})"
              for each in READS),
            seconds(results.median("cp", "copy")),
            *(pair(ratio(of_copy(results, kind, each)) for each in CONVERSIONS)
              for kind in FORMATS)]


def targets(measured: Measured) -> Iterator[Target]:
    every = {sweep.label(case, layout): (case, results)
             for layout, cases in measured.items() for case, results in cases.items()}
    yield sweep.worst("verify of 50 MB or more, of the device's rate",
                      {name: of_device(results, "verify") for name, (case, results) in every.items()
                       if case.bytes >= STREAMING}, least=0.8)
    for command in CONVERSIONS:
        yield sweep.worst(f"{command}, of cp and sync",
                          {f".{kind} {name}": of_copy(results, kind, command) for kind in FORMATS
                           for name, (_, results) in every.items()}, most=MOST_COPIES)
    peak, where = max(((max(values), f"{figure.removesuffix('_memory')} {name}")
                       for name, (_, results) in every.items() for who in [*READS, *FORMATS]
                       for figure, values in results.samples.get(who, {}).items()
                       if figure.endswith("_memory")), default=(float("nan"), ""))
    yield ("memory", f"{mebibytes(peak)} {where}", f"at most {mebibytes(MOST_MEMORY)}",
           at_most(peak, MOST_MEMORY))
    timings = {each: (each, each) for each in READS}
    timings |= {f"{each} .{kind}": (kind, each) for kind in FORMATS for each in CONVERSIONS}
    for layout, cases in measured.items():
        yield sweep.tenfold(layout, cases, timings)


def run(bench: Bench) -> None:
    measured = {layout: {case: measure(bench, bench.sized(case), layout)
                         for case in cases if bench.wants(case.name)}
                for layout, cases in LAYOUTS.items()}
    if not any(measured.values()):
        return
    bench.report.table(
        "Seconds (of the device's read rate), and export / import in times cp and sync",
        ["case", *READS, "cp and sync", *(f".{kind}" for kind in FORMATS)],
        [row(sweep.label(case, layout), results)
         for layout, cases in measured.items() for case, results in cases.items()])
    bench.report.targets(targets(measured))
