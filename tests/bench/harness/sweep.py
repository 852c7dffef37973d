"""The cases of the sweep, and the targets that its suites share."""
import math
import statistics
from collections.abc import Iterable, Mapping

from .case import Case
from .contenders import KILN, SHARDED, Contender
from .report import Target, at_least, at_most, times
from .results import Results

CUBE, ACROSS = (250, 250, 250), (1, 1, 2)
CASES = [
    Case("125MB", CUBE, ACROSS, ghosts=1),
    Case("12.5MB", (25, 250, 250), ACROSS, ghosts=1),
    Case("1KB", (5, 5, 5), ACROSS, ghosts=1),
    Case("1MB", (50, 50, 50), ACROSS, ghosts=1),
    Case("primes", (251, 241, 257), (1, 2, 1), ghosts=1),
    Case("1-D", (15_485_863,), (2,)),
    Case("2-D", (4001, 3989), (1, 2), ghosts=1),
    Case("5-D", (23, 29, 31, 27, 25), (1, 1, 2, 1, 1), ghosts=1),
    Case("8-byte-rows", (2000, 2000, 2), ACROSS),
    Case("1-byte", (500, 500, 500), ACROSS, element=1, ghosts=1),
    Case("16-byte", (200, 200, 200), ACROSS, element=16, ghosts=1),
    Case("strided", CUBE, (2, 1, 1), memory="strided"),
    Case("transposed", CUBE, (1, 2, 1), memory="transposed"),
    Case("20-fields", (20, 20, 20), ACROSS, fields=20),
    Case("200-fields", (20, 20, 20), ACROSS, fields=200),
    Case("2000-fields", (20, 20, 20), ACROSS, fields=2000),
    Case("10-boxes", CUBE, (1, 2, 10), ghosts=1),
    Case("100-boxes", CUBE, (2, 10, 10), ghosts=1),
    Case("1000-boxes", CUBE, (10, 10, 20), ghosts=1),
    Case("tmpfs", CUBE, ACROSS, ghosts=1, tmpfs=True),
    Case("tmpfs-slab", CUBE, (2, 1, 1), tmpfs=True),
    Case("warm", CUBE, ACROSS, ghosts=1, warm=True),
    Case("other-split", CUBE, ACROSS, ghosts=1, restore_grid=(2, 1, 1)),
    Case("4-to-3-ranks", CUBE, (1, 2, 2), ranks=4, ghosts=1, restore_grid=(3, 1, 1)),
    Case("1-rank", CUBE, (1, 1, 1), ranks=1, ghosts=1),
    Case("32-ranks", CUBE, (2, 4, 4), ranks=32, ghosts=1),
]
LARGE = Case("1.25GB", (2500, 250, 250), ACROSS, ghosts=1)
HUGE = Case("10GB", (1077, 1077, 1077), (1, 2, 1))  # runs only when it is named
TENFOLD = [("12.5MB", "125MB"), ("125MB", "1.25GB"), ("20-fields", "200-fields"),
           ("200-fields", "2000-fields"), ("10-boxes", "100-boxes"), ("100-boxes", "1000-boxes")]
NEAR_PEER = 1 / 1.1


def named(*names: str) -> list[Case]:
    return [case for name in names for case in [*CASES, LARGE] if case.name == name]


def judged(case: Case) -> Contender:
    """A file a field cannot win with hundreds of small fields."""
    return SHARDED if case.fields >= 100 else KILN


def counts(case: Case, action: str) -> bool:
    """Of restores, only cold ones have a target."""
    return action == "save" or not (case.warm or case.tmpfs)


def layout_of(writer: Contender) -> str:
    return writer.options or "layout=global"


def label(case: Case, writer: Contender) -> str:
    return case.name if writer is KILN else f"{case.name}/sharded"


def worst(what: str, ratios: Mapping[str, float], least: float = 0, most: float = 0) -> Target:
    """The three ratios that are furthest on the wrong side of one bound."""
    known = sorted(((ratio, name) for name, ratio in ratios.items() if not math.isnan(ratio)),
                   reverse=not least)
    extreme = known[0][0] if known else math.nan
    return (what, ", ".join(f"{times(ratio)} {name}" for ratio, name in known[:3]) or "-",
            f"{times(least)} or more" if least else f"at most {times(most)}",
            at_least(extreme, least) if least else at_most(extreme, most))


def mean_of_saves(what: str, ratios: Iterable[float]) -> Target:
    mean = statistics.geometric_mean([each for each in ratios if each > 0] or [math.nan])
    return f"geometric mean of saves, {what}", times(mean), "2x or more", at_least(mean, 2)


def tenfold(layout: Contender, measured: Mapping[Case, Results],
            timings: Mapping[str, tuple[str, str]]) -> Target:
    """What ten times the data, fields or boxes costs. A timing is a contender and its figure."""
    found = {case.name: results for case, results in measured.items()}
    growth = {f"{name} {more}": found[more].median(*timing) / found[less].median(*timing)
              for name, timing in timings.items()
              for less, more in TENFOLD if less in found and more in found}
    return worst(f"ten times the input, {layout_of(layout)}", growth, most=12)
