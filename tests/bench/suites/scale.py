"""Large jobs, simulated: the real planner and metadata code in one process, at 1 GB a rank."""
import json

from harness.bench import Bench
from harness.report import mebibytes, ratio, seconds

PROGRAM = "tests/bench/scale"
SPLITS = {"slabs": "0x1x1", "pencils": "0x0x1", "cubes": "0x0x0"}
# Each has the grid, and then the grid that shards are saved from.
JOBS = [(ranks, split, f"{grid} 0x0x0") for ranks in (1_000, 10_000, 100_000)
        for split, grid in SPLITS.items()]
JOBS += [(ranks, "slabs from crossing slabs", "1x0x1 0x1x1") for ranks in (1_000, 10_000, 100_000)]
JOBS += [(100_000, "staggered cubes", "0x0x0 0x0x0 staggered"),
         (997, "slabs across rows", "1x0x1 0x0x0"), (9_797, "pencils", "0x0x1 0x0x0"),
         (32_768, "pencils", "0x0x1 0x0x0"), (17_017, "cubes", "0x0x0 0x0x0"),
         (4_096, "pencils across planes", "1x0x0 0x0x0")]
MOST_SENT = 1.5

Found = dict[str, float]


def costs(bench: Bench, ranks: int, found: Found) -> list[str]:
    durations = [found[step] for step in ("plan", "metadata", "index", "restore")]
    met = max(durations) < 1 and found["memory"] < 64 * 2**20 and found["index_held"] < 2 / ranks
    return [*map(seconds, durations), mebibytes(found["memory"]),
            *(f"1 / {1 / found[share]:,.0f}" for share in ("index_held", "index_read")),
            bench.report.verdict(met)]


def sending(bench: Bench, found: Found) -> list[str]:
    return [f"{found['senders']:,}",
            *(ratio(found[key]) for key in ("mean", "busiest", "busiest_buffered")),
            bench.report.verdict(found["busiest_buffered"] < MOST_SENT)]


def run(bench: Bench) -> None:
    bench.make(PROGRAM)
    cost_rows, sending_rows = [], []
    for full_ranks, split, arguments in JOBS:
        if not bench.wants(split):
            continue
        ranks = max(full_ranks // bench.settings.shrink, 8)
        found = json.loads(
            bench.output([bench.build / PROGRAM, bench.dir, str(ranks), *arguments.split()]))
        cost_rows.append([f"{ranks:,}", split, *costs(bench, ranks, found)])
        sending_rows.append([f"{ranks:,}", split, *sending(bench, found)])
    bench.clear()
    bench.report.table(
        "Simulated: each time under 1 s, a rank under 64 MiB and twice its share of the index",
        ["ranks", "split", "plan a save", "metadata", "index", "prepare a restore", "memory",
         "index held", "index read", "verdict"], cost_rows)
    bench.report.table(
        f"Simulated: spans that a rank sends in a round, under {MOST_SENT} over any four rounds",
        ["ranks", "split", "ranks sampled", "mean", "most in one round", "most over four",
         "verdict"], sending_rows)
