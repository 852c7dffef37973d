"""Finding each rank's box."""

from __future__ import annotations

import ctypes
import dataclasses
from typing import TYPE_CHECKING

from . import _structs as c
from ._arguments import Integers, c_integers
from ._errors import check
from ._library import lib
from ._team import Team

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

_Ints = ctypes.c_int * c.MAX_DIMS


@dataclasses.dataclass(frozen=True)
class Subdomain:
    """A rank's box of an array of this `shape`."""

    start: tuple[int, ...]
    count: tuple[int, ...]
    shape: tuple[int, ...]

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(slice(first, first + n) for first, n in zip(self.start, self.count))


def split(shape: Integers, comm: Comm | None, grid: Integers | None = None) -> Subdomain:
    """This rank's share of an even split over a grid of processes, which the ranks fill as they
    do in Create_cart. Zeros in `grid`, by default all of it, are chosen for the least surface."""
    team = Team(comm)
    whole = c_integers(shape, "shape")
    ndim = len(whole)
    processes = _Ints(*(() if grid is None else c_integers(grid, "grid", ndim, bits=32)))
    start, count = c.Indices(), c.Indices()
    check(lib.kiln_split(ndim, c.Indices(*whole), team.size, team.rank, processes, start, count))
    return Subdomain(tuple(start[:ndim]), tuple(count[:ndim]), whole)


def locate(count: Integers, comm: Comm | None, coords: Integers) -> Subdomain:
    """Collective. Finds this rank's box from its own extents, which may be uneven or zero, and
    its place in a grid of processes."""
    team = Team(comm)
    with team.together():
        extents = c_integers(count, "count")
        ndim = len(extents)
        place = _Ints(*c_integers(coords, "coords", ndim, bits=32))
    start, shape = c.Indices(), c.Indices()
    check(lib.kiln_locate(team.handle, ndim, place, c.Indices(*extents), start, shape))
    return Subdomain(tuple(start[:ndim]), extents, tuple(shape[:ndim]))
