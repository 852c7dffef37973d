"""From NumPy's dtypes and arrays to Kiln's descriptions of them, and back."""

from __future__ import annotations

import ast
import ctypes
import functools
import struct
from typing import Any, Iterator, NamedTuple, Sequence

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from . import _structs as c
from ._arguments import Integers, c_integers, check_length, choose
from ._errors import ForeignError, InvalidError
from ._library import lib

Array = NDArray[Any]
_npy: Any = npy  # which has no annotations


class Box(NamedTuple):
    """An array, and the global index of its first cell. `shared` counts, in each dimension, the
    last planes that also belong to the next box, as on a staggered grid."""

    array: Array
    start: Integers | None = None
    shared: Integers | None = None


def require_array(array: object, what: str) -> Array:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"{what} must be a NumPy array, not {type(array).__name__}")
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"{what} is a masked array: pass its data and its mask apart")
    return array


def require_writable(array: Array, name: str) -> None:
    if not array.flags.writeable:
        raise InvalidError(f"{name!r} is a read-only array")
    if array.dtype.names and _may_hide_members(array):
        raise InvalidError(f"{name!r} has gaps in its records, like a view of some members, and "
                           "filling it would overwrite what lies there; pass each member apart")


def _may_hide_members(array: Array) -> bool:
    """Padding is harmless, unless the array that this one views keeps a member in it."""
    dtype, names = array.dtype, array.dtype.names or ()
    if sum(dtype[name].itemsize for name in names) == dtype.itemsize:
        return False
    base = array.base.dtype if isinstance(array.base, np.ndarray) else dtype
    padded = np.dtype([(name, dtype[name]) for name in names], align=True)
    return dtype != padded or any(set(names) < set(each.names or ()) for each in _nested(base))


def _nested(dtype: np.dtype[Any]) -> Iterator[np.dtype[Any]]:
    yield dtype
    for name in dtype.names or ():
        yield from _nested(dtype[name].base)


@functools.lru_cache
def number_type(dtype: np.dtype[Any]) -> int:
    """The kiln_dtype of a number in this machine's byte order, or 0."""
    plain = dtype.kind in "biufc" and dtype.isnative
    return int(lib.kiln_dtype_from_name(dtype.name.encode())) if plain else 0


def set_type(target: c.kiln_field | c.kiln_list, dtype: np.dtype[Any]) -> None:
    """Whatever Kiln has no number for is a record that keeps its NumPy description."""
    if dtype.hasobject:
        raise TypeError(f"dtype {dtype} holds references to Python objects, which cannot be stored")
    target.dtype = number_type(dtype) or c.RECORD
    if target.dtype == c.RECORD:
        target.record_size = dtype.itemsize
        target.record_type = repr(_npy.dtype_to_descr(dtype)).encode()


def numpy_type(dtype: int, size: int = 0, record_type: bytes | None = None) -> np.dtype[Any]:
    if not record_type:
        return np.dtype(f"V{size}" if dtype == c.RECORD else lib.kiln_dtype_name(dtype).decode())
    text = record_type.decode(errors="replace")
    try:
        found: np.dtype[Any] = _npy.descr_to_dtype(ast.literal_eval(text))
    except (SyntaxError, ValueError, TypeError, IndexError, RecursionError) as error:
        raise ForeignError(f"the stored type {text!r} is no NumPy description") from error
    if found.hasobject or found.itemsize != size or found.shape:
        raise ForeignError(f"the stored type {text!r} does not describe {size} plain bytes")
    return found


def order_named(order: str | None) -> int | None:
    return None if order is None else choose({"C": c.ORDER_C, "F": c.ORDER_F}, order, "order")


def order_of(array: Array) -> int:
    """The order that the strides are in, or 0 if both fit. A view counts like its base."""
    return _order_of_strides(array.strides, array.shape)


@functools.lru_cache
def _order_of_strides(strides: tuple[int, ...], shape: tuple[int, ...]) -> int:
    steps = [abs(step) for step, extent in zip(strides, shape) if extent > 1 and step]
    if len(steps) < 2 or 0 in shape:
        return 0
    return c.ORDER_F if steps[0] < steps[-1] else c.ORDER_C


def repeats_one_element(array: Array) -> bool:
    """Such an array has no stride but zero, which Kiln would read as dense."""
    return not any(array.strides) and array.size > 1


@functools.cache
def _box_layout(ndim: int) -> struct.Struct:
    """Packing a kiln_box in one call is several times faster than setting its members."""
    layout = "P"
    for member in (c.kiln_box.start, c.kiln_box.count, c.kiln_box.strides, c.kiln_box.shared):
        layout += f"{member.offset - struct.calcsize(layout)}x{ndim}q"
    return struct.Struct(f"{layout}{ctypes.sizeof(c.kiln_box) - struct.calcsize(layout)}x")


def describe_field(boxes: Sequence[Box], shape: Sequence[int], dtype: np.dtype[Any],
                   order: int) -> c.kiln_field:
    """The caller keeps the arrays alive, and has checked that `shape` holds integers."""
    ndim = len(shape)
    check_length(shape, "shape", ndim)
    pack, zeros, packed = _box_layout(ndim).pack, (0,) * ndim, []
    for array, start, shared in boxes:
        if array.ndim != ndim or array.dtype != dtype:
            raise InvalidError(f"a {array.dtype} array of shape {array.shape} cannot be part of a "
                               f"{dtype} field of shape {tuple(shape)}")
        if repeats_one_element(array):
            raise InvalidError("the array is one element broadcast to a shape; pass a real array")
        packed.append(pack(
            array.ctypes.data, *(zeros if start is None else c_integers(start, "start", ndim)),
            *array.shape, *array.strides,
            *(zeros if shared is None else c_integers(shared, "shared", ndim))))
    field = c.kiln_field(ndim=ndim, order=order, box_count=len(boxes))
    field.shape[:ndim] = shape
    if boxes:
        field.boxes = (c.kiln_box * len(boxes)).from_buffer_copy(b"".join(packed))
    set_type(field, dtype)
    return field
