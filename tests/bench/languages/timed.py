"""See timed.c."""

import sys
from pathlib import Path

import kiln
import numpy as np
from harness import files
from mpi4py import MPI

comm = MPI.COMM_WORLD


def now_together() -> float:
    comm.Barrier()
    return MPI.Wtime()


def main(path: str, extent: int, fields: int, ghosts: int, repeats: int) -> None:
    mine = kiln.split([extent] * 3, comm, (1, 1, comm.size))
    memory = np.zeros((fields, *(size + 2 * ghosts for size in mine.count)))
    owned = memory[(slice(None), *(slice(ghosts, ghosts + size) for size in mine.count))]
    first_plane = np.arange(extent**2).reshape(extent, extent)[mine.slices[1:]]
    planes = [plane for field in owned for plane in field]
    for number, plane in enumerate(planes):
        plane[...] = (first_plane + number * extent**2) / 3

    with kiln.Store(path, comm) as store:
        for number, field in enumerate(owned):
            store.bind(f"f{number}", field, mine.shape, mine.start)
        for step in range(repeats):
            began = now_together()
            store.save(step)
            save = now_together() - began
            memory.fill(0)
            if comm.rank == 0:
                files.evict(Path(path))
            began = now_together()
            store.restore()
            restore = now_together() - began
            if comm.rank == 0:
                print(save, restore)
    for number, plane in enumerate(planes):
        if not np.array_equal(plane, (first_plane + number * extent**2) / 3):
            raise SystemExit("a wrong cell was restored")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
