"""write_npy.py FILE kiln|mpi4py EXTENT AXIS prints the seconds of one durable .npy write of a
cube of float64 that is split along that axis."""

import io
import sys
from typing import Any

import kiln
import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

comm = MPI.COMM_WORLD
npy: Any = np.lib.format


def with_kiln(path: str, cells: NDArray[Any], mine: kiln.Subdomain) -> None:
    kiln.save_npy(path, cells, mine.shape, mine.start, comm=comm)


def with_mpi4py(path: str, cells: NDArray[Any], mine: kiln.Subdomain) -> None:
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False,
                                        "shape": mine.shape})
    view = MPI.DOUBLE.Create_subarray(mine.shape, mine.count, mine.start).Commit()
    file = MPI.File.Open(comm, path, MPI.MODE_CREATE | MPI.MODE_WRONLY)
    if comm.rank == 0:
        file.Write_at(0, header.getvalue())
    file.Set_view(header.tell(), MPI.DOUBLE, view)
    file.Write_all([cells, MPI.DOUBLE])
    file.Sync()
    file.Close()
    view.Free()


def main(path: str, writer: str, extent: int, axis: int) -> None:
    mine = kiln.split([extent] * 3, comm, [comm.size if each == axis else 1 for each in range(3)])
    cells = np.random.default_rng(comm.rank).random(mine.count)
    comm.Barrier()
    began = MPI.Wtime()
    {"kiln": with_kiln, "mpi4py": with_mpi4py}[writer](path, cells, mine)
    comm.Barrier()
    if comm.rank == 0:
        print(MPI.Wtime() - began)
    if not np.array_equal(np.load(path, mmap_mode="r")[mine.slices], cells):
        raise SystemExit("the file holds wrong cells")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
