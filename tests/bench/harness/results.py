"""The figures of one case, by contender."""
import math
import statistics
from collections.abc import Iterable

from .contenders import Contender

ACTIONS = ["save", "restore"]


class Results:
    def __init__(self) -> None:
        self.samples: dict[str, dict[str, list[float]]] = {}
        self.cut_off: dict[str, str] = {}  # who was not run to the end, and why

    def add(self, name: str, figures: dict[str, float]) -> None:
        for figure, value in figures.items():
            self.samples.setdefault(name, {}).setdefault(figure, []).append(value)

    def median(self, name: str, figure: str) -> float:
        values = self.samples.get(name, {}).get(figure)
        return statistics.median(values) if values else math.nan

    def fastest(self, contenders: Iterable[Contender], figure: str) -> str:
        names = [each.name for each in contenders if figure in self.samples.get(each.name, {})]
        return min(names, key=lambda name: self.median(name, figure), default="-")

    def best(self, contenders: Iterable[Contender], figure: str) -> float:
        return self.median(self.fastest(contenders, figure), figure)

    def speedup(self, name: str, others: Iterable[Contender], figure: str) -> float:
        return self.best(others, figure) / self.median(name, figure)
