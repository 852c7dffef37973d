"""A wave on a membrane, split into slabs. It restarts bit for bit on any number of ranks.

    mpiexec -n 4 python3 -m mpi4py membrane.py STORE STEPS [OPTIONS]
"""

import sys

import kiln
import numpy as np
from mpi4py import MPI

SHAPE = (96, 64)


def main(path: str, last: int, options: str) -> None:
    comm = MPI.COMM_WORLD.Create_cart([MPI.COMM_WORLD.size])
    below, above = comm.Shift(0, 1)
    mine = kiln.split(SHAPE, comm, grid=(comm.size, 1))
    padded = np.zeros((mine.count[0] + 2, mine.count[1] + 2))
    height = padded[1:-1, 1:-1]
    velocity = np.zeros(mine.count)

    with kiln.Store(path, comm, options) as store:
        store.bind("height", height, SHAPE, mine.start)
        store.bind("velocity", velocity, SHAPE, mine.start)
        store.values["dt"] = 0.25

        restored = store.restore()
        if restored is None:
            x, y = np.ogrid[mine.slices]
            height[...] = 1 / (1 + ((x - 30) ** 2 + (y - 25) ** 2) / 9)
        first = step = restored.step if restored else 0
        dt = store.values["dt"]

        stop = False
        while step < last and not stop:
            comm.Sendrecv(padded[-2], above, recvbuf=padded[0], source=below)
            comm.Sendrecv(padded[1], below, recvbuf=padded[-1], source=above)
            around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
            velocity += dt * (around - 4 * height)
            height += dt * velocity
            step += 1
            stop = store.step(step, step * dt)
        if not stop:
            store.save(step, step * dt)
    if comm.rank == 0:
        print(f"ran from step {first} to {step}")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or not sys.argv[2].isdigit():
        sys.exit("usage: membrane.py STORE STEPS [OPTIONS]")
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3] if len(sys.argv) > 3 else "")
