"""Saving and restoring a simulation."""

from __future__ import annotations

import contextlib
import ctypes
import logging
import os
import warnings
from types import TracebackType
from typing import TYPE_CHECKING, Any, Iterator, SupportsFloat, SupportsIndex

from . import _catalog, _checkpoint
from . import _structs as c
from ._arguments import Options, Path, c_integer, c_options, c_path, c_step
from ._catalog import Catalog
from ._checkpoint import Checkpoint
from ._errors import InvalidError, StateError, check
from ._info import Info, info_from
from ._library import lib
from ._state import State
from ._team import Absent, Team

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

# How long a rank that leaves a `with` block by its own exception waits for the others.
_PATIENCE_SECONDS = 5.0


class Store(State):
    """A directory of checkpoints, open for writing on an mpi4py communicator or, with None, in one
    process without MPI. `options` is "keep=3,every=10m" or {"keep": 3, "every": "10m"}.

    Opening, closing, and the calls that save or restore are collective, and raise on all ranks.
    """

    def __init__(self, path: Path, comm: Comm | None = None, options: Options = None) -> None:
        super().__init__(Team(comm))
        self._opener = os.getpid()
        self._candidate = ctypes.c_void_p()
        self._offered: Checkpoint | None = None
        with self._team.together():
            directory, settings = c_path(path), c_options(options)
        check(lib.kiln_open(self._handle, self._team.handle, directory, settings))
        self._team.duplicate()
        self.path = os.path.abspath(os.fsdecode(directory))

    def save(self, step: SupportsIndex, time: SupportsFloat = 0.0) -> bool:
        """Saves all bound state durably. Returns whether to stop, like step."""
        return self._save(lib.kiln_save, step, time)

    def save_async(self, step: SupportsIndex, time: SupportsFloat = 0.0) -> bool:
        """Like save, but returns once the state is copied. A later step, save, wait or close
        publishes it."""
        return self._save(lib.kiln_save_async, step, time)

    def step(self, step: SupportsIndex, time: SupportsFloat = 0.0) -> bool:
        """Once a step: saves if that is due. Returns True when the state is durably saved and the
        program should exit, as after SIGUSR1 or SIGTERM."""
        return self._save(lib.kiln_step, step, time)

    def due(self, step: SupportsIndex) -> bool:
        """The decision of step without the save."""
        with self._together():
            number = c_integer(step, "step")
        answer = ctypes.c_bool()
        check(lib.kiln_due(self._handle, number, answer))
        return answer.value

    def wait(self) -> None:
        """Waits for the background save, if there is one, and publishes it."""
        with self._together():
            pass
        check(lib.kiln_wait(self._handle))

    @property
    def stopping(self) -> bool:
        """Whether the ranks have decided to stop, even if the save then failed."""
        self._require_open()
        return bool(lib.kiln_stopping(self._handle))

    def restore(self, step: SupportsIndex | None = None) -> Info | None:
        """Fills all bound state from the checkpoint of `step`, by default the latest usable one.
        Returns None, touching nothing, on the first run."""
        with self._together():
            self._check_bindings(restoring=True)
            number = c_step(step)
        info = c.kiln_info()
        status = check(lib.kiln_restore(self._handle, number, info))
        return None if status == c.EMPTY else info_from(info)

    def candidates(self) -> Iterator[Checkpoint]:
        """The checkpoints that restore would try, newest first, for a program that learns its
        sizes from one: allocate, bind, call restore_from, and go on if that raises DamagedError.
        There are none on the first run. Passing over them all is an error, not a fresh start."""
        self._drop_candidate()
        while True:
            with self._together():
                pass
            self._offered = None
            if check(lib.kiln_next_candidate(self._handle, self._candidate)) == c.EMPTY:
                return
            self._offered = _checkpoint.candidate(self._candidate)
            yield self._offered

    def restore_from(self, candidate: Checkpoint) -> Info:
        """Fills all bound state from the checkpoint that candidates gave last."""
        with self._together():
            self._check_bindings(restoring=True)
            if candidate is not self._offered:
                raise InvalidError("restore_from takes the checkpoint that candidates() gave last")
        info = c.kiln_info()
        check(lib.kiln_restore_from(self._handle, self._candidate, info))
        return info_from(info)

    def checkpoints(self) -> Catalog:
        """Lists the store. Not collective."""
        return _catalog.checkpoints(self.path)

    def close(self) -> None:
        """Publishes a background save, and frees the store's lock and the bound arrays."""
        self._leave(None)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        """An exception of one rank is raised on the others in their next collective call on the
        store. If they wait elsewhere, this rank leaves the store open rather than hang too."""
        self._leave(None if isinstance(error, SystemExit) and not error.code else error)

    def __del__(self) -> None:
        if getattr(self, "_handle", None) and self._opener == os.getpid():
            warnings.warn(f"unclosed kiln.Store {self.path!r}", ResourceWarning, source=self)
            if self._team.comm is None:
                self.close()

    def __repr__(self) -> str:
        bound = f"binding {', '.join(map(str, self._bindings)) or 'nothing'}"
        return f"<kiln.Store {self.path!r}, {bound if self._handle else 'closed'}>"

    def _save(self, call: Any, step: SupportsIndex, time: SupportsFloat) -> bool:
        with self._together():
            self._check_bindings(restoring=False)
            number, instant = c_integer(step, "step"), float(time)
        return check(call(self._handle, number, instant)) == c.STOP

    @contextlib.contextmanager
    def _together(self) -> Iterator[None]:
        """Like Team.together. The same message tells whether any rank has bound anew or left."""
        self._require_open()
        if self._opener != os.getpid():
            raise StateError("a forked child cannot use its parent's store")
        error = None
        try:
            yield
        except Exception as caught:
            error = caught
        error, (settled, staying, _) = self._team.agree(error, (self._settled, True, False))
        if error is not None:
            raise error
        if not staying:
            raise StateError("another rank has closed the store")
        if not settled:
            self._settle()

    def _drop_candidate(self) -> None:
        lib.kiln_checkpoint_close(self._candidate)
        self._candidate.value = self._offered = None

    def _leave(self, own: BaseException | None) -> None:
        """Answers the other ranks' collective calls until they all leave too, then closes."""
        if not self._handle or self._opener != os.getpid():
            return
        error, leaving = None, False
        try:
            while not leaving:
                found, (_, _, leaving) = self._team.agree(
                    own, (True, False, True), None if own is None else _PATIENCE_SECONDS)
                error = error or found
        except Absent:
            self._handle.value = None
            logging.getLogger("kiln").warning(
                "kiln: rank %d leaves %r open, as other ranks wait elsewhere",
                self._team.rank, self.path)
            return
        self._drop_candidate()
        self._team.free()
        handle, self._handle.value = self._handle.value, None
        try:
            check(lib.kiln_close(handle))
        finally:
            self._release_fields()
        if own is None and error is not None:
            raise error
