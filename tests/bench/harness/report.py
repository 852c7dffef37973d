"""Markdown tables and verdicts. NaN stands for a figure that was not measured."""
import math
from collections import Counter
from collections.abc import Iterable, Sequence

# What was measured, the figure, the target, and whether it holds.
Target = tuple[str, str, str, bool | None]


def shown(value: float, text: str) -> str:
    return "-" if math.isnan(value) else text


def seconds(value: float) -> str:
    return shown(value, f"{value:.3g}")


def ratio(value: float) -> str:
    return shown(value, f"{value:.2f}")


def times(value: float) -> str:
    return shown(value, f"{value:.2f}x")


def percent(share: float, decimals: int = 1) -> str:
    return shown(share, f"{share:.{decimals}%}")


def mebibytes(size: float) -> str:
    return shown(size, f"{size / 2**20:.1f} MiB")


def rate(size: float, duration: float) -> str:
    return shown(duration, f"{size / duration / 1e9:.2f} GB/s")


def pair(figures: Iterable[str]) -> str:
    return " / ".join(figures)


def at_least(value: float, goal: float) -> bool | None:
    return None if math.isnan(value) else value >= goal


def at_most(value: float, goal: float) -> bool | None:
    return None if math.isnan(value) else value <= goal


def either(*outcomes: bool | None) -> bool | None:
    return True if any(outcomes) else None if None in outcomes else False


class Report:
    def __init__(self) -> None:
        self.tables: list[dict[str, object]] = []
        self.notes: list[str] = []
        self.verdicts: Counter[str] = Counter()

    def verdict(self, met: bool | None) -> str:
        word = "not measured" if met is None else "met" if met else "MISSED"
        self.verdicts[word] += 1
        return word

    def note(self, text: str) -> None:
        self.notes.append(text)
        print(f"\n{text}", flush=True)

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        body = [list(row) for row in rows]
        if not body:
            return
        self.tables.append({"title": title, "header": list(header), "rows": body})
        widths = [max(3, *map(len, column)) for column in zip(header, *body)]
        print(f"\n### {title}\n")
        for row in [header, ["-" * width for width in widths], *body]:
            print("| " + " | ".join(map(str.ljust, row, widths)) + " |", flush=True)

    def targets(self, rows: Iterable[Target]) -> None:
        self.table("Targets", ["what", "measured", "target", "verdict"],
                   [[what, figure, goal, self.verdict(met)] for what, figure, goal, met in rows])
