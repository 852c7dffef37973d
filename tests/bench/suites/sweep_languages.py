"""The sweep from Fortran and Python, beside C and the fastest peer.

Binding is outside the clock and reported apart, except in the cases that rebind: they stand for a
mesh that adapts, or arrays that are swapped, between any two saves.
"""
from collections.abc import Iterator
from dataclasses import replace

from harness import sweep
from harness.bench import Bench
from harness.case import Case
from harness.contenders import BACKGROUND, LANGUAGES, PEERS, Contender
from harness.report import Target, pair, ratio, seconds
from harness.results import ACTIONS, Results

REBINDING = [replace(case, name=f"{case.name}-rebind", rebind=True)
             for case in sweep.named("2000-fields", "1000-boxes")]
OTHERS = LANGUAGES[1:]


def saving(case: Case, language: str) -> Contender:
    return sweep.judged(case).called_from(language)


def stalling(case: Case, language: str) -> Contender:
    return replace(BACKGROUND, options=sweep.judged(case).options).called_from(language)


def measure(bench: Bench, case: Case) -> Results:
    languages = [each for each in LANGUAGES if (each, case.memory) != ("Fortran", "transposed")]
    ours = [way(case, language) for way in (saving, stalling) for language in languages]
    return bench.race(bench.sized(case), {}, [*ours, *PEERS])


def timings(case: Case, results: Results, language: str) -> list[float]:
    """A save, a restore and a background save's stall."""
    return [*(results.median(saving(case, language).name, action) for action in ACTIONS),
            results.median(stalling(case, language).name, "save")]


def row(case: Case, results: Results) -> list[str]:
    in_c = timings(case, results, "C")
    return [case.name, pair(map(seconds, in_c)),
            *(pair(ratio(ours / base) for ours, base in zip(timings(case, results, each), in_c))
              for each in OTHERS),
            *(pair(ratio(results.speedup(saving(case, each).name, PEERS, action))
                   for each in LANGUAGES) for action in ACTIONS),
            pair(ratio(1e3 * results.median(saving(case, each).name, "bind"))
                 for each in LANGUAGES)]


def targets(measured: dict[Case, Results]) -> Iterator[Target]:
    for language in OTHERS:
        for action, what in zip(ACTIONS, ("saves", "cold restores")):
            yield sweep.worst(
                f"worst {what} from {language}",
                {case.name: results.speedup(saving(case, language).name, PEERS, action)
                 for case, results in measured.items() if sweep.counts(case, action)},
                least=sweep.NEAR_PEER)
        yield sweep.mean_of_saves(
            f"from {language}", (results.speedup(saving(case, language).name, PEERS, "save")
                                 for case, results in measured.items()))


def run(bench: Bench) -> None:
    measured = {case: measure(bench, case)
                for case in [*sweep.CASES, *REBINDING] if bench.wants(case.name)}
    if not measured:
        return
    bench.report.note("Cases of 100 fields or more are sharded. Fortran has no transposed views.")
    bench.report.table(
        "Save / restore / stall of a background save, then C / Fortran / Python",
        ["case", "C, seconds", *(f"{each}, of C's time" for each in OTHERS),
         *(f"{action}, times the peer (0.91)" for action in ACTIONS), "binding, ms"],
        [row(case, results) for case, results in measured.items()])
    bench.report.targets(targets(measured))
