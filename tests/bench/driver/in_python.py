"""in_python.py LIBRARY WORD... is the driver with Kiln called from Python: see language.h."""
import ctypes
import os
import sys
import traceback
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int64, c_void_p
from typing import Any, Literal

import kiln
import numpy as np
from mpi4py import MPI

DTYPES = {1: "uint8", 4: "float32", 8: "float64", 16: "complex128"}


class Box(Structure):
    _fields_ = [*((name, c_int64 * 8) for name in ("start", "count", "alloc", "inset", "strides")),
                ("offset", c_int64)]


class Arrays(Structure):
    _fields_ = [*((name, c_int64) for name in ("ndim", "element", "fields", "box_count")),
                ("shape", POINTER(c_int64)), ("boxes", POINTER(Box)), ("memory", POINTER(c_void_p))]


def owned_cells(arrays: Arrays, memory: int, box: Box) -> kiln.Box:
    start, count, alloc, inset, strides = (getattr(box, name)[:arrays.ndim] for name in
                                           ("start", "count", "alloc", "inset", "strides"))
    size = max(extent * stride for extent, stride in zip(alloc, strides))
    allocation = (ctypes.c_char * size).from_address(memory + box.offset)
    first = sum(ghosts * stride for ghosts, stride in zip(inset, strides))
    return kiln.Box(np.ndarray(count, DTYPES[arrays.element], allocation, first, strides), start)


class Program:
    def open(self, path: bytes, options: bytes, pointer: Any) -> None:
        arrays = pointer.contents
        self.shape = arrays.shape[:arrays.ndim]
        boxes = arrays.boxes[:arrays.box_count]
        self.fields = {f"f{number}": [owned_cells(arrays, memory, box) for box in boxes]
                       for number, memory in enumerate(arrays.memory[:arrays.fields])}
        # Left to choose, Kiln would store transposed memory as it lies, and do less than in C.
        transposed = boxes[0].strides[0] < boxes[0].strides[arrays.ndim - 1]
        self.order: Literal["C"] | None = "C" if transposed else None
        self.store = kiln.Store(path, MPI.COMM_WORLD, options.decode())

    def bind(self) -> None:
        for name, boxes in self.fields.items():
            if len(boxes) == 1:
                self.store.bind(name, boxes[0].array, self.shape, boxes[0].start, order=self.order)
            else:
                self.store.bind_boxes(name, boxes, self.shape, order=self.order)

    def restore(self) -> None:
        if self.store.restore() is None:
            raise LookupError("the store is empty")


def end_job(failure: Any) -> None:
    """ctypes would print a callback's exception and go on."""
    traceback.print_exception(failure.exc_value)
    os._exit(1)


def main() -> int:
    driver, program = ctypes.CDLL(sys.argv[1]), Program()
    plain, at_step = CFUNCTYPE(None), CFUNCTYPE(None, c_int64)
    calls = [CFUNCTYPE(None, c_char_p, c_char_p, POINTER(Arrays))(program.open),
             plain(program.bind),
             at_step(lambda step: program.store.save(step, step)),
             at_step(lambda step: program.store.save_async(step, step)),
             at_step(lambda step: program.store.step(step, step)),
             plain(lambda: program.store.wait()),
             plain(program.restore),
             plain(lambda: program.store.close())]
    table = (c_void_p * len(calls)).in_dll(driver, "python")
    table[:] = [ctypes.cast(call, c_void_p) for call in calls]
    sys.unraisablehook = end_job
    words = [os.fsencode(word) for word in sys.argv[1:]]
    return int(driver.main(len(words), (c_char_p * len(words))(*words)))


if __name__ == "__main__":
    sys.exit(main())
