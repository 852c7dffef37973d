"""The ranks of a collective call. They agree on errors that arise in Python, before any of them
enters the library, which in turn agrees on its own."""

from __future__ import annotations

import builtins
import contextlib
import ctypes
import sys
import time
from typing import TYPE_CHECKING, Any, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from . import _errors
from . import _structs as c
from ._library import lib

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

_MESSAGE_BYTES = 2048


class Absent(Exception):
    """Some rank did not come to an agreement in time."""


class Team:
    """A communicator of mpi4py, or with None one process that never touches MPI."""

    def __init__(self, comm: Comm | None) -> None:
        self.comm = comm
        self.rank, self.size = 0, 1
        self.handle: int | None = lib.kiln_comm_null()
        if comm is None:
            return
        # Whoever holds a communicator has imported this, and importing it initializes MPI.
        self._mpi: Any = sys.modules.get("mpi4py.MPI")
        if self._mpi is None or not isinstance(comm, self._mpi.Comm):
            raise TypeError(f"comm must be a communicator of mpi4py or None, not {comm!r}")
        if self._raw(self._mpi.COMM_NULL) != self.handle:
            raise _errors.StateError("mpi4py and Kiln were built with different MPI libraries")
        if comm == self._mpi.COMM_NULL:
            self.comm = None
            return
        if not self._mpi.Is_initialized() or self._mpi.Is_finalized():
            raise _errors.StateError("a communicator was given, but MPI is not running")
        self.handle, self.rank, self.size = self._raw(comm), comm.Get_rank(), comm.Get_size()

    def _raw(self, comm: object) -> int:
        kind = ctypes.c_uint32 if self._mpi._sizeof(comm) == 4 else ctypes.c_size_t
        return kind.from_address(self._mpi._addressof(comm)).value

    def duplicate(self) -> None:
        """Moves to a private communicator, where a rank may agree while others do their work."""
        if self.comm is not None:
            self.comm = self.comm.Dup()

    def free(self) -> None:
        if self.comm is not None:
            self.comm.Free()

    def agree(self, error: BaseException | None, flags: Sequence[bool] = (),
              patience: float | None = None) -> tuple[Any, Sequence[bool]]:
        """Returns this rank's error or else the lowest rank's, and which flags are true on all.
        Raises Absent if it waits for more than `patience` seconds."""
        if self.size == 1:
            return error, flags
        votes = np.array([self.size if error is None else self.rank, *flags], np.int64)
        self._reduce(votes, self._mpi.MIN, patience)
        failed, *unanimous = votes.tolist()
        if failed == self.size:
            return None, unanimous

        message = np.zeros(_MESSAGE_BYTES, np.uint8)
        if error is not None and failed == self.rank:
            encoded = _describe(error).encode(errors="replace")[:_MESSAGE_BYTES]
            message[:len(encoded)] = np.frombuffer(encoded, np.uint8)
        self._reduce(message, self._mpi.BOR, patience)
        if error is None:
            error = _rebuild(message.tobytes().rstrip(b"\0").decode(errors="replace"), failed)
        return error, unanimous

    def _reduce(self, numbers: NDArray[Any], operation: Any, patience: float | None) -> None:
        assert self.comm is not None
        request = self.comm.Iallreduce(self._mpi.IN_PLACE, numbers, operation)
        if patience is None:
            request.Wait()
            return
        deadline = time.monotonic() + patience
        while not request.Test():
            if time.monotonic() > deadline:
                _unfinished.append((request, numbers))
                raise Absent
            time.sleep(0.001)

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """An exception in this block, on any rank, is raised on all."""
        error = None
        try:
            yield
        except Exception as caught:
            error = caught
        shared = self.agree(error)[0]
        if shared is not None:
            raise shared

    def common_orders(self, votes: dict[str, int]) -> dict[str, int]:
        """From the memory order of each rank's arrays, 0 where it cannot tell, the order to store
        them in: Fortran's if some rank has it and none has C's. Names travel only if they must."""
        cast = set(votes.values())
        unanimous = self.agree(None, (c.ORDER_F not in cast, cast <= {c.ORDER_F}))[1]
        if self.size > 1 and not any(unanimous):
            assert self.comm is not None
            votes = self.comm.allreduce(votes, _merge_votes)
        return {name: elected(vote) for name, vote in votes.items()}


def elected(vote: int) -> int:
    return c.ORDER_F if vote == c.ORDER_F else c.ORDER_C


# MPI may still write to the buffers of requests that were given up.
_unfinished: list[object] = []


def _merge_votes(left: dict[str, int], right: dict[str, int]) -> dict[str, int]:
    return {name: left.get(name, 0) | right.get(name, 0) for name in {*left, *right}}


def _type_named(name: str) -> type[Exception] | None:
    kind = getattr(_errors, name, None) or getattr(builtins, name, None)
    if not isinstance(kind, type) or not issubclass(kind, Exception):
        return None
    try:
        kind("")
    except TypeError:  # it needs more than a message, as UnicodeEncodeError does
        return None
    return kind


def _describe(error: BaseException) -> str:
    """The nearest type that every rank knows, then the message."""
    kind = type(error)
    known = next((base for base in kind.__mro__ if _type_named(base.__name__) is base), None)
    if known is kind:
        return f"{kind.__name__}\n{error}"
    return f"{known.__name__ if known else ''}\n{kind.__name__}: {error}"


def _rebuild(description: str, rank: int) -> Exception:
    name, _, message = description.partition("\n")
    return (_type_named(name) or _errors.Error)(f"on rank {rank}: {message}")
