"""Operations on a file, or on all files below a directory, and on the memory that caches them."""
import os
import shutil
from pathlib import Path

import numpy as np


def below(path: Path) -> list[Path]:
    return [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]


def evict(path: Path) -> None:
    for file in below(path):
        with file.open("rb") as stream:
            os.fsync(stream)
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def warm(path: Path) -> None:
    for file in below(path):
        with file.open("rb", buffering=0) as stream:
            while stream.read(1 << 20):
                pass


def wake_memory(size: int) -> None:
    """Like memory_wake of driver/system.h."""
    np.empty(size, np.uint8)[::4096] = 1


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
