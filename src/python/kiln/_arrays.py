"""One .npy file, written and read by all ranks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _memory
from . import _structs as c
from ._arguments import Integers, Options, Path, c_integers, c_options, c_path, choose
from ._errors import InvalidError, MismatchError, check
from ._library import lib
from ._memory import Array, Box
from ._team import Team

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

Components = Literal["leading", "trailing"]


def _grid_axes(ndim: int, grid_ndim: int, components: Components) -> slice:
    if grid_ndim > ndim:
        raise InvalidError(f"the grid has {grid_ndim} dimensions, but the array only {ndim}")
    return choose({"leading": slice(ndim - grid_ndim, ndim), "trailing": slice(grid_ndim)},
                  components, "components")


def _replace(whole: Sequence[int], axes: slice, part: Sequence[int]) -> list[int]:
    merged = list(whole)
    merged[axes] = part
    return merged


def _with_strides(array: Array) -> Array:
    """Gives a broadcast element one real row."""
    if not _memory.repeats_one_element(array):
        return array
    row = np.full(array.shape[-1], array.flat[0], array.dtype)
    return np.broadcast_to(row, array.shape) if row.size > 1 else array.copy()


def save_npy(path: Path, array: ArrayLike, shape: Integers | None = None,
             start: Integers | None = None, *, comm: Comm | None = None,
             components: Components = "leading", order: Literal["C", "F"] | None = None,
             options: Options = None) -> None:
    """Collective. Writes a .npy file durably; a failed write leaves the old file.

    Each rank passes its subdomain, the shape of the global grid, and where it starts. Further
    dimensions of the array are components. Without `shape` and `start`, rank 0's array is the
    whole. The file has the arrays' dtype and byte order, and by default their memory order.
    Like numpy.save, this adds ".npy" to a name that lacks it.
    """
    team = Team(comm)
    with team.together():
        file, settings, chosen = c_path(path), c_options(options), _memory.order_named(order)
        cells = _with_strides(_memory.require_array(np.asanyarray(array), "the array"))
        whole, boxes = list(cells.shape), [Box(cells)] if team.rank == 0 else []
        if (start is None) != (shape is None):
            raise InvalidError("give shape and start, or neither for a whole array")
        if start is not None and shape is not None:
            points = c_integers(shape, "shape")
            axes = _grid_axes(cells.ndim, len(points), components)
            whole = _replace(whole, axes, points)
            first = _replace([0] * cells.ndim, axes, c_integers(start, "start", len(points)))
            boxes = [Box(cells, first)]
        field = _memory.describe_field(boxes, whole, cells.dtype, c.ORDER_C)
    common = team.common_orders({"": _memory.order_of(cells)})[""]
    field.order = chosen or common
    if not file.lower().endswith(b".npy"):
        file += b".npy"
    check(lib.kiln_array_write(team.handle, file, field, settings))


def load_npy(path: Path, start: Integers | None = None, count: Integers | None = None,
             shape: Integers | None = None, *, comm: Comm | None = None,
             components: Components = "leading", out: Array | None = None,
             options: Options = None) -> Array:
    """Collective. Reads a .npy file, with its dtype, byte order and memory order.

    Each rank passes where its subdomain starts and its extents; subdomains may overlap or leave
    gaps. Further dimensions of the file are components. If `shape` is given, the file's grid must
    have it. Without `start`, every rank gets the whole. `out`, which may be any view, receives
    the cells in place of a new array, and then stands for `count`.
    """
    team = Team(comm)
    with team.together():
        file, settings = c_path(path), c_options(options)
    info = c.kiln_array_info()
    check(lib.kiln_array_inspect(team.handle, file, info))

    with team.together():
        dtype = _memory.numpy_type(info.dtype, info.element_size, info.record_type)
        whole = info.shape[:info.ndim]
        if out is not None:
            _memory.require_writable(_memory.require_array(out, "out"), "out")
        if shape is not None:
            points = c_integers(shape, "shape")
            if tuple(whole[_grid_axes(info.ndim, len(points), components)]) != points:
                raise MismatchError(f"{path!r} has the shape {tuple(whole)}, which is not the "
                                    f"grid {points} with {components} components")
        first, extents = _subdomain(whole, start, count, components, out)
        if out is None:
            out = np.empty(extents, dtype, "F" if info.order == c.ORDER_F else "C")
        elif out.dtype != dtype or list(out.shape) != extents:
            raise MismatchError(f"out is {out.dtype} {out.shape}, but {path!r} gives "
                                f"{dtype} {tuple(extents)}")
        field = _memory.describe_field([Box(out, first)], whole, dtype, info.order)
    check(lib.kiln_array_read(team.handle, file, field, settings))
    return out


def _subdomain(shape: list[int], start: Integers | None, count: Integers | None,
               components: Components, out: Array | None) -> tuple[list[int], list[int]]:
    """The start and the extents of what is asked for, in all dimensions of the file."""
    origin = [0] * len(shape)
    if start is None and count is None:
        return origin, shape
    if start is None or (count is None and out is None):
        raise InvalidError("give start and count, or neither for the whole array")
    first = c_integers(start, "start")
    axes = _grid_axes(len(shape), len(first), components)
    if count is None:
        assert out is not None
        count = out.shape[axes]
    extents = c_integers(count, "count", len(first))
    if any(not 0 <= low <= low + n <= end for low, n, end in zip(first, extents, shape[axes]) if n):
        raise InvalidError(f"{extents} cells from {first} leave the grid {tuple(shape[axes])}")
    return _replace(origin, axes, first), _replace(shape, axes, extents)
