"""The Python interface on three ranks. test_python_store.py runs it."""

import sys

import kiln
import numpy as np
import pytest
from mpi4py import MPI

world = MPI.COMM_WORLD
rank = world.rank
WHOLE = np.arange(7 * 5 * 4.0).reshape(7, 5, 4)


def case_restore_on_another_split_and_communicator():
    mine = kiln.split(WHOLE.shape, world, (0, 1, 1))
    with kiln.Store("split", world) as store:
        store.bind("u", np.asfortranarray(WHOLE[mine.slices]), mine.shape, mine.start)
        store.save(1)
    part = world.Split(rank % 2)
    mine = kiln.split(WHOLE.shape, part, (1, 0, 1))
    with kiln.Store("split", part, "mode=read") as store:
        store.bind("u", u := np.zeros(mine.count), mine.shape, mine.start)
        assert store.restore().ranks == 3
    assert np.array_equal(u, WHOLE[mine.slices])


def case_thin_and_empty_boxes_follow_the_others_order():
    mine = kiln.locate(([0, 1, 6][rank], 5), world, (rank, 0))
    assert (mine.start, mine.shape) == (([0, 0, 1][rank], 0), (7, 5))
    with kiln.Store("thin", world) as store:
        for name, order in {"f": "F", "c": "C", "mixed": "CCF"[rank]}.items():
            store.bind(name, WHOLE[mine.slices][..., 0].copy(order), mine.shape, mine.start)
        store.save(1)
        if rank == 2:  # binding is local
            store.bind("f", WHOLE[mine.slices][..., 0].copy("C"), mine.shape, mine.start)
        store.save(2)
    assert [each["f"].order for each in kiln.checkpoints("thin")] == ["F", "C"]
    for checkpoint in kiln.checkpoints("thin"):
        assert all(np.array_equal(checkpoint[name], WHOLE[..., 0]) for name in checkpoint)


def case_the_order_is_fortrans_only_if_every_rank_has_it():
    mine = kiln.split((6, 5), world, (3, 1))
    with kiln.Store("orders", world) as store:
        for step, orders in enumerate(["FFF", "FFC", "FFF", "CCC"]):
            store.bind("u", WHOLE[mine.slices][..., 0].copy(orders[rank]), mine.shape, mine.start)
            store.save(step)
    assert [each["u"].order for each in kiln.checkpoints("orders")] == ["F", "C", "F", "C"]
    assert all(np.array_equal(each["u"], WHOLE[:6, :, 0]) for each in kiln.checkpoints("orders"))


def case_boxes_shared_planes_and_lists():
    records = np.zeros(9, [("id", "i8"), ("x", "f4")])
    records["id"] = np.arange(9) + 3 * (rank == 2)
    boxes = [kiln.Box(WHOLE[i:i + 1], (i, 0, 0)) for i in range(7) if i % 2 == rank]
    with kiln.Store("kinds", world) as store:
        store.bind_boxes("u", boxes, WHOLE.shape, dtype="f8")
        store.bind("faces", np.arange(3) + 2 * rank, (7,), (2 * rank,), shared=(1,))
        count = store.bind_list("particles", records, 3 * rank, share="evenly")
        store.save(1)
        store.restore()
        candidate = next(store.candidates())
    assert records["id"][:count].tolist() == [3 * rank, 3 * rank + 1, 3 * rank + 2]
    assert np.array_equal(candidate["u"][rank], WHOLE[rank])
    assert candidate["faces"][:].tolist() == list(range(7))


def case_npy_subdomains_with_components():
    for components, grid, whole in [("leading", (5, 4), WHOLE.astype(">f4", "F")),
                                    ("trailing", (7, 5), WHOLE)]:
        lead = (slice(None),) * (components == "leading")
        mine = kiln.split(grid, world)
        kiln.save_npy("a.npy", whole[lead + mine.slices], grid, mine.start, comm=world,
                      components=components)
        found = np.load("a.npy")
        assert (found.dtype, found.strides) == (whole.dtype, whole.strides)
        assert np.array_equal(found, whole)
        found = kiln.load_npy("a.npy", (rank, 1), (rank, 3), grid, comm=world,
                              components=components)
        assert found.dtype == whole.dtype
        assert np.array_equal(found, whole[lead + np.s_[rank:2 * rank, 1:4]])
    for whole in (WHOLE, np.array(5)):
        kiln.save_npy("whole.npy", whole + rank, comm=world)
        assert np.array_equal(kiln.load_npy("whole.npy", comm=world), whole)


def case_one_ranks_mistake_raises_on_all():
    def mistake(bad, good):
        return bad if rank == 1 else good

    u = np.zeros(1)
    with pytest.raises(TypeError):
        kiln.Store(mistake(None, "mistakes"), world)
    with kiln.Store("mistakes", world) as store:
        store.bind("u", mistake(np.array([None]), u), (3,), (rank,))
        for _ in range(2):
            with pytest.raises(TypeError, match=mistake("Python objects", "on rank 1: dtype")):
                store.save(1)
        store.bind("u", mistake(u.astype("f4"), u), (3,), (rank,))
        with pytest.raises(kiln.InvalidError):
            store.save(1)
        store.bind("u", u, (3,), (rank,))
        with pytest.raises(TypeError, match="step"):
            store.step(mistake(1.5, 1))
        store.save(1)
        u.flags.writeable = rank != 1
        with pytest.raises(kiln.InvalidError, match="read-only"):
            store.restore()
    with pytest.raises(TypeError, match="Python objects"):
        kiln.save_npy("b.npy", mistake([None], u), (3,), (rank,), comm=world)
    with pytest.raises(kiln.InvalidError):
        kiln.save_npy("b.npy", u, (3,), (mistake(0, rank),), comm=world)
    with pytest.raises(kiln.InvalidError, match="read-only"):
        kiln.load_npy("a.npy", (0, 0, 0), out=u.reshape(1, 1, 1), comm=world)
    with pytest.raises(FileNotFoundError):
        kiln.load_npy("b.npy", comm=world)


def case_an_exception_in_the_block_reaches_all_ranks():
    class Diverged(ArithmeticError):
        pass

    for steps in (0, 3):
        with pytest.raises(ArithmeticError, match="too hot"):
            with kiln.Store("leaving", world, "lock_wait=1s") as store:
                if rank == 2:
                    raise Diverged("too hot")
                for step in range(steps):
                    store.step(step)
    with kiln.Store("leaving", world, "lock_wait=1s") as store:
        if rank != 0:
            with pytest.raises(kiln.StateError, match="another rank has closed"):
                store.step(1)
    with pytest.raises(SystemExit), kiln.Store("leaving", world, "lock_wait=1s"):
        sys.exit(75)
    kiln.Store("leaving", world, "lock_wait=1s").close()


def case_a_failed_rank_does_not_wait_for_ranks_that_wait_for_it():
    kiln._store._PATIENCE_SECONDS = 0.1
    store = kiln.Store("abandoned", world)
    if rank == 0:
        with pytest.raises(ZeroDivisionError), store:
            1 / 0
    world.Barrier()


for name, case in list(globals().items()):
    if name.startswith("case_"):
        case()
        world.Barrier()
if rank == 0:
    print("all passed")
