"""The arrays that a measurement saves and restores."""
import math
from dataclasses import dataclass, replace
from pathlib import Path

Extents = tuple[int, ...]


def spelled(extents: Extents) -> str:
    return "x".join(map(str, extents))


@dataclass(frozen=True)
class Case:
    """C-ordered fields. `driver --help` explains the settings of the same names."""

    name: str
    shape: Extents
    grid: Extents
    ranks: int = 2
    element: int = 8
    fields: int = 1
    ghosts: int = 0
    memory: str = "dense"
    restore_grid: Extents | None = None  # with a rank for each box
    data: Path | None = None
    warm: bool = False
    tmpfs: bool = False
    rebind: bool = False

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.element * self.fields

    @property
    def dtype(self) -> str:
        return {1: "uint8", 4: "float32", 8: "float64", 16: "complex128"}[self.element]

    @property
    def restore_ranks(self) -> int:
        return math.prod(self.restore_grid) if self.restore_grid else self.ranks

    def shrunk(self, factor: int) -> "Case":
        """About `factor` times smaller, as far as the grids allow."""
        scale = factor ** (1 / len(self.shape))
        least = [max(pair) for pair in zip(self.grid, self.restore_grid or self.grid)]
        shape = tuple(max(round(extent / scale), low) for extent, low in zip(self.shape, least))
        return replace(self, shape=shape)

    def words(self) -> list[str]:
        return [f"shape={spelled(self.shape)}", f"grid={spelled(self.grid)}",
                f"restore_grid={spelled(self.restore_grid or self.grid)}",
                f"element={self.element}", f"fields={self.fields}", f"ghosts={self.ghosts}",
                f"memory={self.memory}", f"data={self.data or ''}", f"warm={self.warm:d}",
                f"rebind={self.rebind:d}"]


STRIDED = Case("strided", (320, 320, 320), (1, 1, 2), fields=4, ghosts=2)
SLAB = Case("slab", (320, 320, 320), (2, 1, 1), fields=4)
CUBES = Case("cubes", (320, 320, 320), (2, 2, 2), ranks=8, fields=4, ghosts=1)
SMALL = Case("small", (32, 32, 32), (1, 1, 2), fields=32, ghosts=1)
TINY = Case("tiny", (16,), (2,))
