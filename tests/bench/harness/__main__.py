"""The command line of scripts/bench."""
import argparse
import importlib
import json
import os
import pkgutil
import platform
import sys
from pathlib import Path

import suites

from . import chart
from .bench import DRIVER, Bench
from .worker import Failure

SUITES = {found.name.replace("_", "-"): importlib.import_module(f"suites.{found.name}")
          for found in pkgutil.iter_modules(suites.__path__)}


def title(suite: str) -> str:
    return str(SUITES[suite].__doc__).splitlines()[0].rstrip(".")


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="suites:\n" + "\n".join(f"  {suite:17}{title(suite)}" for suite in SUITES))
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="the default is speed")
    add("--case", type=names, action="extend", metavar="NAME,...", help="only these cases")
    add("--runs", type=int, default=3, metavar="N", help="rounds of each case (default: 3)")
    add("--only", type=names, metavar="NAME,...", help="only contenders whose names begin so")
    add("--options", metavar="KILN_OPTIONS", help="in place of Kiln's defaults")
    add("--dir", type=Path, help="on the file system to measure (default: in the build)")
    add("--json", type=Path, metavar="FILE", help="also write every sample there")
    add("--shrink", type=int, default=1, metavar="N", help="make cases N times smaller")
    add("--chart", type=Path, metavar="JSON", help="only print the SVG chart of that speed run")
    settings = parser.parse_args()
    for suite in set(settings.suites) - set(SUITES):
        parser.error(f"no suite '{suite}'; there are {', '.join(SUITES)}")
    if settings.runs < 1 or settings.shrink < 1:
        parser.error("--runs and --shrink must be 1 or more")
    if settings.dir and not settings.dir.is_dir():
        parser.error(f"{settings.dir} is not a directory")
    return settings


def run_suites(bench: Bench) -> None:
    settings = bench.settings
    bench.make("all", DRIVER)
    kind = bench.output(["df", "--output=fstype", bench.dir]).split()[-1]
    bench.report.note(
        f"{os.cpu_count()} cores, Linux {platform.release()}, {kind}. Times are in seconds, the "
        f"median of {settings.runs} rounds. Kiln's options: "
        f"{bench.environment.get('KILN_OPTIONS') or 'the defaults'}."
        + (f" Cases are {settings.shrink} times too small." if settings.shrink > 1 else "")
        + (f" Only {', '.join(settings.only)} ran." if settings.only else ""))
    measured = {}
    for suite in settings.suites or ["speed"]:
        print(f"\n## {title(suite)}", flush=True)
        bench.results = {}
        SUITES[suite].run(bench)
        bench.report_cut_offs()
        bench.clear()
        measured[suite] = {case: vars(results) for case, results in bench.results.items()}
        if settings.json:
            settings.json.write_text(json.dumps(
                {"notes": bench.report.notes, "tables": bench.report.tables, "suites": measured}))
    if not bench.report.tables:
        raise Failure("no case of these suites has that name")
    counts = [f"{count} {word}" for word, count in bench.report.verdicts.items()]
    bench.report.note(f"Targets: {', '.join(counts) or 'none'}.")


def main() -> int:
    settings = parse_arguments()
    if settings.chart:
        print(chart.draw(settings.chart))
        return 0
    bench = Bench(settings)
    try:
        run_suites(bench)
    except Failure as failure:
        print(f"bench: {failure}", file=sys.stderr)
        return 2
    finally:
        bench.close()
    return 2 if bench.failures else 0


sys.exit(main())
