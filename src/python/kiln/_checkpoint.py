"""Reading a checkpoint, in one process and without MPI."""

from __future__ import annotations

import ctypes
import itertools
import math
import os
import reprlib
import threading
from types import MappingProxyType
from typing import Any, Iterator, Mapping, Sequence, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from . import _indexing, _printing
from . import _structs as c
from ._arguments import Options, Path, c_options, c_path, c_step
from ._errors import DamagedError, MissingKeyError, check
from ._info import info_from
from ._library import lib
from ._memory import Array, Box, describe_field, numpy_type


class _Reader:
    """The library's handle, opened when needed and used by one thread at a time."""

    def __init__(self, path: bytes, step: int, options: bytes, uuid: bytes = b"") -> None:
        self.path, self._step, self._options, self._uuid = path, step, options, uuid
        self._lock = threading.Lock()
        self._handle = ctypes.c_void_p()

    def __del__(self, close: Any = lib.kiln_checkpoint_close) -> None:
        close(self._handle)

    def open(self) -> ctypes.c_void_p:
        if not self._handle:
            check(lib.kiln_checkpoint_open(self._handle, lib.kiln_comm_null(), self.path,
                                           self._step, self._options))
            self.path = lib.kiln_checkpoint_path(self._handle)
            found = _uuid_of(self._handle)
            if self._uuid and found != self._uuid:
                self._release()
                raise DamagedError(f"{os.fsdecode(self.path)}: it has changed since it was opened")
            self._uuid = found
        return self._handle

    def read(self, field: c.kiln_field) -> None:
        with self._lock:
            check(lib.kiln_checkpoint_read(self.open(), field, 1))

    def close(self) -> None:
        with self._lock:
            self._release()

    def _release(self) -> None:
        lib.kiln_checkpoint_close(self._handle)
        self._handle.value = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Reader, (self.path, self._step, self._options, self._uuid)


class Field:
    """A stored array or list. Indexing it reads and checks the blocks that hold those cells."""

    def __init__(self, reader: _Reader, info: c.kiln_field_info) -> None:
        self._reader = reader
        self._type = (info.dtype, info.element_size, info.record_type)
        self.name: str = info.name.decode()
        self.ndim: int = info.ndim
        self.shape: tuple[int, ...] = tuple(info.shape[:info.ndim])
        self.size = math.prod(self.shape)
        self.nbytes: int = info.raw_bytes
        self.stored_bytes: int = info.stored_bytes
        self.order = "F" if info.order == c.ORDER_F else "C"
        self.origin: tuple[float, ...] = tuple(info.origin[:info.ndim])
        self.spacing: tuple[float, ...] = tuple(info.spacing[:info.ndim])
        self.minimum: float = info.minimum  # of its finite numbers, or NaN
        self.maximum: float = info.maximum
        self.non_finite: int = info.non_finite
        self.lossy: bool = info.lossy != c.LOSSY_NONE
        self.error_bound: float = info.error_bound
        self.is_list: bool = info.is_list

    @property
    def dtype(self) -> np.dtype[Any]:
        return numpy_type(*self._type)

    def coordinates(self, axis: int) -> Array:
        """The position of each cell along an axis, from the origin and the spacing."""
        return self.origin[axis] + self.spacing[axis] * np.arange(self.shape[axis])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: object) -> Any:
        ranges, finish = _indexing.parse(key, self.shape)
        counts = [len(chosen) for chosen in ranges]
        cells = np.empty(counts, self.dtype, "F" if self.order == "F" else "C")
        if cells.size:
            strides = [cells.itemsize * math.prod(self.shape[:axis] if self.order == "F"
                                                  else self.shape[axis + 1:])
                       for axis in range(self.ndim)]
            _indexing.gather(self._read, ranges, cells, strides)
        return cells[finish]

    def _read(self, boxes: Sequence[Box]) -> None:
        field = describe_field(boxes, self.shape, boxes[0].array.dtype,
                               c.ORDER_F if self.order == "F" else c.ORDER_C)
        field.name = self.name.encode()
        field.dtype, size, field.record_type = self._type
        field.record_size = size if field.dtype == c.RECORD else 0
        self._reader.read(field)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a stored field cannot become an array without being read")
        return np.asarray(self[...], dtype)

    def _summary(self) -> list[str]:
        notes = [] if math.isnan(self.minimum) else [f"{self.minimum:.6g} to {self.maximum:.6g}"]
        notes += [f"{self.non_finite} NaN or infinite"] if self.non_finite else []
        notes += ["lossy"] if self.lossy else []
        kind = f"{self._type[1]}-byte records" if self._type[0] == c.RECORD else self.dtype.name
        return [self.name, kind, str(self.shape), ", ".join(notes)]

    def __repr__(self) -> str:
        return f"<kiln.Field {' '.join(self._summary()).rstrip()}>"


class Checkpoint:
    """The fields of one checkpoint by name, with its `step`, `time`, `values` and `info`."""

    def __init__(self, reader: _Reader, described_by: ctypes.c_void_p) -> None:
        self._reader = reader
        self.path = os.fsdecode(lib.kiln_checkpoint_path(described_by))
        self.info = info_from(lib.kiln_checkpoint_info(described_by).contents)
        self.step, self.time = self.info.step, self.info.time
        fields = (Field(reader, info) for info in _each(lib.kiln_checkpoint_field, described_by))
        self.fields: Mapping[str, Field] = MappingProxyType({each.name: each for each in fields})
        self.values: Mapping[str, Any] = MappingProxyType({
            info.name.decode(): _value(info)
            for info in _each(lib.kiln_checkpoint_value, described_by)
        })

    def __getitem__(self, name: str) -> Field:
        if name in self.fields:
            return self.fields[name]
        hint = f"; it is a value: use .values[{name!r}]" if name in self.values else ""
        raise MissingKeyError(f"{self.path!r} has no field {name!r}, only "
                              f"{reprlib.repr(list(self.fields))}{hint}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __contains__(self, name: object) -> bool:
        return name in self.fields

    def close(self) -> None:
        """Frees the library's memory now. A later read would open the checkpoint again."""
        self._reader.close()

    def __enter__(self) -> Checkpoint:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _opened, (self._reader,)

    def __repr__(self) -> str:
        title = (f"kiln.Checkpoint {self.path!r}: step {self.step}, time {self.time:g}, "
                 f"{_printing.size(self.info.bytes)}")
        values = [f"  {name} = {reprlib.repr(value)}" for name, value in self.values.items()]
        fields = _printing.table(title, [field._summary() for field in self.fields.values()])
        return "\n".join([fields, *values])


def _uuid_of(handle: ctypes.c_void_p) -> bytes:
    return bytes(lib.kiln_checkpoint_info(handle).contents.uuid)


def _each(lookup: Any, handle: ctypes.c_void_p) -> Iterator[Any]:
    pointers = (lookup(handle, index) for index in itertools.count())
    return (pointer.contents for pointer in itertools.takewhile(bool, pointers))


def _value(info: c.kiln_value_info) -> Any:
    if info.dtype == c.TEXT:
        return ctypes.string_at(info.data).decode()
    dtype = numpy_type(info.dtype)
    elements = np.frombuffer(ctypes.string_at(info.data, info.count * dtype.itemsize), dtype)
    return elements.item() if info.count == 1 else elements


def _opened(reader: _Reader) -> Checkpoint:
    return Checkpoint(reader, reader.open())


def candidate(handle: ctypes.c_void_p) -> Checkpoint:
    """Describes a checkpoint that is open on many ranks. Each reads from it on its own."""
    reader = _Reader(lib.kiln_checkpoint_path(handle), c.LATEST, b"", _uuid_of(handle))
    return Checkpoint(reader, handle)


def open(path: Path, step: SupportsIndex | None = None, *, options: Options = None) -> Checkpoint:
    """Opens a checkpoint, or the one of a store that has this step: by default its latest.
    It takes no lock, so it is safe beside a running job."""
    return _opened(_Reader(c_path(path), c_step(step), c_options(options)))
