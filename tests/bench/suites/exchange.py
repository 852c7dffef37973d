"""Array files beside the peers, and import and export beside cp."""
from dataclasses import replace

from harness.bench import Bench
from harness.case import CUBES, SLAB, STRIDED, Case
from harness.commands import FORMATS, MOST_COPIES, MOST_MEMORY, Stored
from harness.contenders import DEVICE, KILN, PEERS, Contender
from harness.report import at_least, at_most, either, mebibytes, percent, seconds, times
from suites.speed import GOALS

ARRAY_FILES = [Contender(f"kiln-{kind}", f"kiln-{kind}") for kind in ("npy", "bin")]
ONE_FILE = replace(SLAB, name="one-file", shape=(1280, 320, 320), fields=1)
CONVERTED = Case("convert", (500, 512, 512), (2, 1, 1))


def write_in_parallel(bench: Bench, case: Case) -> list[list[str]]:
    least_ratio, least_share = GOALS[SLAB if case is ONE_FILE else case][0]
    others = [replace(each, restores=False) for each in [*DEVICE, *PEERS]]
    results = bench.race(bench.sized(case), {}, [*ARRAY_FILES, KILN, *others])
    rows = []
    for name in (each.name for each in ARRAY_FILES):
        ratio, share = (results.speedup(name, group, "save") for group in (PEERS, DEVICE))
        ways = [(share, least_share), (ratio, least_ratio)]
        met = either(*(at_least(got, least) for got, least in ways if least))
        rows.append([case.name, name, seconds(results.median(name, "save")),
                     f"{times(ratio)} {results.fastest(PEERS, 'save')}", percent(share),
                     percent(results.speedup(name, [KILN], "save")), bench.report.verdict(met)])
    return rows


def convert(bench: Bench, case: Case) -> list[list[str]]:
    stored = Stored(bench, case, KILN)
    bench.end_workers()
    results = bench.race(case, stored.conversions())
    copying = results.median("cp", "copy")
    bench.report.note(f"cp and sync of {mebibytes(case.bytes)} took {seconds(copying)} s. "
                      "Every source starts outside the page cache.")
    rows = []
    for kind in filter(bench.admits, FORMATS):
        for action in ("import", "export"):
            taken, memory = (results.median(kind, each) for each in (action, f"{action}_memory"))
            rows.append([f".{kind}", action, seconds(taken), times(taken / copying),
                         bench.report.verdict(at_most(taken / copying, MOST_COPIES)),
                         mebibytes(memory), bench.report.verdict(at_most(memory, MOST_MEMORY))])
    return rows


def run(bench: Bench) -> None:
    bench.report.table(
        "Durable parallel writes, a file for each field, against the targets of a save",
        ["case", "file", "seconds", "fastest peer", "of the device", "of kiln_save", "verdict"],
        [row for case in (STRIDED, SLAB, ONE_FILE, CUBES) if bench.wants(case.name)
         for row in write_in_parallel(bench, case)])
    if bench.wants(CONVERTED.name):
        bench.report.table(
            "Import and export",
            ["format", "what", "seconds", "of cp and sync", "at most 1.5x", "memory", "under 128"],
            convert(bench, bench.sized(CONVERTED)))
