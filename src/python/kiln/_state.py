"""Binding a program's state to a store."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
from typing import Any, Iterable, Iterator, Literal, MutableMapping, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from . import _memory
from . import _structs as c
from ._arguments import Integers, c_integer, c_integers, c_text, check_length, choose
from ._errors import InvalidError, StateError, check
from ._library import lib
from ._memory import Array, Box
from ._team import Team, elected


class Count(ctypes.c_int64):
    """How many records of a list this rank holds. A save reads `value`, and a restore sets it."""

    def __index__(self) -> int:
        return self.value

    def __repr__(self) -> str:
        return f"kiln.Count({self.value})"


@dataclasses.dataclass
class _Binding:
    arrays: list[Array] = dataclasses.field(default_factory=list)  # kept alive while bound
    count: Count | None = None
    unordered: c.kiln_field | None = None  # a field whose order the ranks choose together
    vote: int = 0  # the orders of its arrays, added up
    value_type: type | None = None  # what `values` returns it as
    optional: bool = False


class State:
    """The local half of a Store.

    With several ranks a bad binding does not raise at once, which would leave the others
    waiting. It raises on all of them in each save, step and restore, until it is replaced.
    """

    def __init__(self, team: Team) -> None:
        self._team = team
        self._handle = ctypes.c_void_p()
        self._bindings: dict[str, _Binding] = {}
        self._errors: dict[str, BaseException] = {}  # of the bad bindings
        self._settled = True  # whether the orders are chosen

    @property
    def values(self) -> Values:
        return Values(self)

    def bind(self, name: str, array: Array, shape: Integers | None = None,
             start: Integers | None = None, *, shared: Integers | None = None,
             origin: Iterable[float] | None = None, spacing: Iterable[float] | None = None,
             order: Literal["C", "F"] | None = None, optional: bool = False,
             lossy: Literal["16bit"] | float | None = None, allow_lossy: bool = False) -> None:
        """Binds this rank's box, which starts at `start`, of a field of this global `shape`.
        Without them, the array is the whole field.

        The array may be any view, such as the interior of one with ghost cells, and is never
        copied. The field is stored in `order`: by default that of the ranks' memory. `lossy` is
        "16bit" or an absolute error bound.
        """
        self.bind_boxes(name, [Box(array, start, shared)], shape, origin=origin, spacing=spacing,
                        order=order, optional=optional, lossy=lossy, allow_lossy=allow_lossy)

    def bind_boxes(self, name: str, boxes: Iterable[Box], shape: Integers | None, *,
                   dtype: DTypeLike | None = None, origin: Iterable[float] | None = None,
                   spacing: Iterable[float] | None = None, order: Literal["C", "F"] | None = None,
                   optional: bool = False, lossy: Literal["16bit"] | float | None = None,
                   allow_lossy: bool = False) -> None:
        """Like bind, for any number of boxes. A rank that may have none gives the `dtype`."""
        with self._binding(name) as binding:
            parts, what = [box if type(box) is Box else Box(*box) for box in boxes], repr(name)
            binding.arrays = [_memory.require_array(box.array, what) for box in parts]
            if not parts and (dtype is None or shape is None):
                raise InvalidError(f"{name!r} has no box on this rank, so it needs a dtype")
            chosen = _memory.order_named(order)
            binding.vote = sum(set(map(_memory.order_of, binding.arrays)))
            field = _memory.describe_field(
                parts, parts[0].array.shape if shape is None else c_integers(shape, "shape"),
                parts[0].array.dtype if dtype is None else np.dtype(dtype),
                chosen or elected(binding.vote))
            field.name, field.optional, field.allow_lossy = c_text(name), optional, allow_lossy
            _set_reals(field, "origin", origin)
            _set_reals(field, "spacing", spacing)
            if isinstance(lossy, str):
                field.lossy = choose({"16bit": c.LOSSY_16BIT}, lossy, "lossy")
            elif isinstance(lossy, bool):
                raise TypeError("lossy must be '16bit' or an error bound")
            elif lossy is not None:
                field.lossy, field.error_bound = c.LOSSY_BOUND, lossy
            check(lib.kiln_bind(self._handle, field))
            binding.unordered = None if chosen else field

    def bind_list(self, name: str, array: Array, count: Count | SupportsIndex | None = None, *,
                  share: Literal["as_written", "evenly"] | range = "as_written",
                  optional: bool = False) -> Count:
        """Binds records whose number differs by rank and by save: the first `count` of an array
        of shape (capacity,) or (capacity, components), by default all of them.

        Returns the Count, which several lists may share. `share` is how a restore deals the
        records out; a range names those that this rank wants.
        """
        counter = count if isinstance(count, Count) else Count()
        with self._binding(name) as binding:
            binding.arrays, binding.count = [_memory.require_array(array, repr(name))], counter
            if array.ndim not in (1, 2) or 0 in array.shape[1:]:
                raise InvalidError(f"the list {name!r} has the shape {array.shape}, not "
                                   "(records,) or (records, components)")
            if array.size and 0 in (step for step, n in zip(array.strides, array.shape) if n > 1):
                raise InvalidError(f"the list {name!r} is a broadcast view; pass a real array")
            counter.value = len(array) if count is None else c_integer(count, "count")
            records = c.kiln_list(name=c_text(name), data=array.ctypes.data, capacity=len(array),
                                  stride=array.strides[0], optional=optional)
            records.count.contents = counter
            if array.ndim == 2:
                records.components, records.component_stride = array.shape[1], array.strides[1]
            _memory.set_type(records, array.dtype)
            _set_share(records, share)
            check(lib.kiln_bind_list(self._handle, records))
        return counter

    def bind_value(self, name: str, value: object, *, optional: bool = False) -> None:
        """Binds a number, a text or a small vector that is equal on all ranks. A NumPy array is
        bound in place. Anything else is copied: read and change it through `values`."""
        with self._binding(name) as binding:
            array, dtype, binding.value_type = _value_memory(name, value)
            binding.arrays, binding.optional = [array], optional
            bind = lib.kiln_bind_optional_value if optional else lib.kiln_bind_value
            check(bind(self._handle, c_text(name), array.ctypes.data, dtype, array.size))

    def unbind(self, name: str) -> None:
        """Forgets a binding, if there is one."""
        self._require_open()
        with contextlib.suppress(TypeError, ValueError):  # such a name never reached the library
            lib.kiln_unbind(self._handle, c_text(name))
        self._bindings.pop(name, None)
        self._errors.pop(name, None)

    def restored(self, name: str) -> bool:
        """Whether the last restore filled this binding."""
        self._require_open()
        return bool(lib.kiln_restored(self._handle, c_text(name)))

    def _require_open(self) -> None:
        if not self._handle:
            raise StateError("the store is closed")

    def _release_fields(self) -> None:
        """After the library has let go of them. The values stay readable."""
        self._bindings = {name: bound for name, bound in self._bindings.items() if bound.value_type}

    @contextlib.contextmanager
    def _binding(self, name: str) -> Iterator[_Binding]:
        self._require_open()
        binding = _Binding()
        try:
            yield binding
        except BaseException as error:
            self.unbind(name)
            self._errors[name] = error
            if self._team.size == 1 or not isinstance(error, Exception):
                raise
        else:
            self._bindings[name] = binding
            self._errors.pop(name, None)
            self._settled &= binding.unordered is None

    def _check_bindings(self, restoring: bool) -> None:
        for error in self._errors.values():
            raise error.with_traceback(None)
        for name, binding in self._bindings.items() if restoring else ():
            for array in binding.arrays:
                _memory.require_writable(array, name)

    def _settle(self) -> None:
        """Collective. One rank cannot tell the order from a thin or empty box, so all choose it."""
        votes = {name: binding.vote for name, binding in self._bindings.items()
                 if binding.unordered is not None}
        orders = self._team.common_orders(votes)
        for name, binding in self._bindings.items():
            if binding.unordered is not None and binding.unordered.order != orders[name]:
                binding.unordered.order = orders[name]
                lib.kiln_bind(self._handle, binding.unordered)
        self._settled = True


class Values(MutableMapping[str, Any]):
    """A store's values by name. Setting one binds it, and a restore changes them."""

    def __init__(self, state: State) -> None:
        self._state = state

    def __getitem__(self, name: str) -> Any:
        binding = self._state._bindings.get(name)
        if binding is None or binding.value_type is None:
            raise self._state._errors.get(name) or KeyError(name)
        array = binding.arrays[0]
        if binding.value_type is str:
            return ctypes.string_at(array.ctypes.data).decode()
        if binding.value_type is np.ndarray:
            return array
        return array[()] if binding.value_type is np.generic else array.item()

    def __setitem__(self, name: str, value: object) -> None:
        bound = self._state._bindings.get(name)
        self._state.bind_value(name, value, optional=bound is not None and bound.optional)

    def __delitem__(self, name: str) -> None:
        self[name]
        self._state.unbind(name)

    def __iter__(self) -> Iterator[str]:
        return iter([name for name, bound in self._state._bindings.items() if bound.value_type])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


def _set_reals(field: c.kiln_field, member: str, numbers: Iterable[float] | None) -> None:
    if numbers is not None:
        values = tuple(map(float, numbers))
        check_length(values, member, field.ndim)
        getattr(field, member)[:field.ndim] = values


def _set_share(records: c.kiln_list, share: str | range) -> None:
    if isinstance(share, str):
        choices = {"as_written": c.SHARE_AS_WRITTEN, "evenly": c.SHARE_EVENLY}
        records.share = choose(choices, share, "share")
    elif share.step != 1:
        raise InvalidError(f"share is {share}, but a rank's records must be consecutive")
    else:
        records.share, records.range_count = c.SHARE_RANGE, len(share)
        records.range_start = c_integer(share.start, "share")


def _value_memory(name: str, value: object) -> tuple[Array, int, type]:
    """The memory of a value, its kiln_dtype, and the type to return it as."""
    if isinstance(value, str):
        # Room for any text that a restore may bring.
        text = bytearray((c_text(value) + b"\0").ljust(c.MAX_VALUE, b"\0"))
        return np.frombuffer(text, np.uint8), c.TEXT, str
    array = np.asarray(value)
    dtype = _memory.number_type(array.dtype)
    if not dtype:
        raise TypeError(f"the value {name!r} must be a str or hold plain numbers, "
                        f"not {array.dtype}")
    if not array.flags.c_contiguous:
        raise InvalidError(f"the elements of the value {name!r} must be contiguous, in C order")
    if isinstance(value, np.generic):
        return array, dtype, np.generic
    return array, dtype, np.ndarray if array.ndim or array is value else object
