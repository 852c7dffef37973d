"""Reading checkpoints and .npy files from Python, without MPI."""

import concurrent.futures
import logging
import pickle
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from languages_support import import_kiln, python
from support import damage

kiln = import_kiln()

DTYPES = [
    "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "c16", "?", ">f8", ">i2", ">c8", "S3", "U2",
    "M8[s]", "longdouble", [("id", "<i4"), ("position", ">f8", (3,)), ("größe", "u1")],
    np.dtype([("a", "u1"), ("b", "f8")], align=True),
]


def numbered(shape, dtype="f8", order="C"):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype, order)


def saved(array, options=None, path="store", **binding):
    with kiln.Store(path, options=options) as store:
        store.bind("u", array, **binding)
        store.save(1)
    return kiln.open(path)["u"]


def same(found, expected):
    return (type(found) is type(expected) and found.dtype == expected.dtype
            and found.shape == expected.shape and np.array_equal(found, expected))


def random_key(rng, shape):
    def bound(extent):
        return rng.choice([None, rng.randint(-extent - 2, extent + 2)])

    key = [rng.randrange(-extent, extent) if rng.random() < 0.25 else
           slice(bound(extent), bound(extent), rng.choice([None, None, 2, 3, 17, -1, -2, -29]))
           for extent in shape]
    if rng.random() < 0.4:
        first = rng.randrange(len(key))
        key[first:first + rng.randrange(3)] = [...]
    elif rng.random() < 0.3:
        key = key[:rng.randrange(len(key))]
    if rng.random() < 0.3:
        key.insert(rng.randint(0, len(key)), None)
    return tuple(key)


@pytest.mark.parametrize("order, options", [("C", None), ("F", "compress=zstd")])
def test_indexing_follows_numpy(order, options, monkeypatch):
    # Small limits reach the splitting of reads with a small field.
    monkeypatch.setattr(kiln._indexing, "_SCRATCH_BYTES", 20000)
    monkeypatch.setattr(kiln._indexing, "_BOXES_PER_READ", 5)
    array = numbered((23, 31, 37), order=order)
    field = saved(array, options)
    assert field.order == order
    rng = random.Random(6)
    for key in [(), ..., 3, (1, 2, 3), (1, ..., 2, 3), np.int8(-1), slice(10**30, None),
                slice(None, None, 10**30), *(random_key(rng, array.shape) for _ in range(150))]:
        assert same(field[key], array[key]), key
    assert same(np.asarray(field), array) and len(field) == 23


@pytest.mark.parametrize("key", [4, -5, (0, 0, 0), (..., ...), [0, 1], True, 1.0, "a"])
def test_a_bad_index_is_an_index_error(key):
    with pytest.raises(IndexError):
        saved(numbered((4, 3)))[key]


@pytest.mark.parametrize("layout", ["global", "sharded"])
def test_only_the_needed_blocks_are_read_and_they_are_checked(layout):
    array = numbered((48, 256, 256))
    field = saved(array, {"layout": layout})
    damage.flip(max(Path("store").rglob("*"), key=lambda file: file.stat().st_size))
    assert same(field[:3, :, 5], array[:3, :, 5])
    assert same(field[::47, ::2], array[::47, ::2])
    with pytest.raises(kiln.DamagedError):
        field[20:28]
    with pytest.raises(kiln.DamagedError):
        kiln.verify("store")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_survives_a_checkpoint_and_a_file(dtype):
    array = numbered((3, 4), dtype)
    assert same(saved(array)[:, 1:], array[:, 1:])
    kiln.save_npy("ours.npy", array.T)
    assert same(np.load("ours.npy"), array.T)
    np.save("theirs.npy", array.T)
    assert same(kiln.load_npy("theirs.npy"), array.T)


@pytest.mark.parametrize("array", [
    np.array(2.5), np.zeros((0, 3)), numbered((6, 5))[::-2, 1::3], np.broadcast_to(7, (3, 4)),
    np.broadcast_to(7, (3, 1)), np.broadcast_to(np.arange(4), (3, 4)),
    numbered((2, 3, 4), order="F"),
], ids=lambda array: f"{array.shape}{array.strides}")
def test_whole_arrays_of_any_strides(array):
    kiln.save_npy(Path("deep/er/a"), array)
    assert same(np.load("deep/er/a.npy"), array) and same(kiln.load_npy("deep/er/a.npy"), array)
    assert np.isfortran(np.load("deep/er/a.npy")) == np.isfortran(array)


def test_parts_of_a_file():
    array = numbered((2, 6, 5), ">f4")
    np.save("a.npy", array)
    assert same(kiln.load_npy("a.npy", (1, 2), (3, 2), (6, 5)), array[:, 1:4, 2:4])
    assert same(kiln.load_npy("a.npy", (1, 2), (1, 3), components="trailing"), array[1:, 2:5])
    padded = np.zeros((2, 5, 4), ">f4")
    kiln.load_npy("a.npy", (1, 2), out=padded[:, 1:-1, 1:-1])
    assert same(padded, np.pad(array[:, 1:4, 2:4], [(0, 0), (1, 1), (1, 1)]))


@pytest.mark.parametrize("call, kind, words", [
    (lambda: kiln.load_npy("absent.npy"), FileNotFoundError, "absent.npy"),
    (lambda: kiln.load_npy("objects.npy"), kiln.Error, "pickle|object"),
    (lambda: kiln.load_npy("a.npy", (0,), (10**15,)), ValueError, "leave the grid"),
    (lambda: kiln.load_npy("a.npy", (0,), (1,), (4,)), kiln.MismatchError, "not the grid"),
    (lambda: kiln.load_npy("a.npy", (0,)), ValueError, "start and count"),
    (lambda: kiln.load_npy("a.npy", out=np.zeros((4, 3), "f4")), kiln.MismatchError, "float32"),
    (lambda: kiln.load_npy("a.npy", (0,), (1,), components="x"), ValueError, "'leading'"),
    (lambda: kiln.save_npy("a.npy", [{}]), TypeError, "Python objects"),
    (lambda: kiln.save_npy("a.npy", np.ma.zeros(2)), TypeError, "mask"),
    (lambda: kiln.save_npy("a.npy", np.zeros([1] * 9)), ValueError, "limit of 8"),
    (lambda: kiln.save_npy("a.npy", [1], (2**64 + 1,), (0,)), ValueError, "too large"),
    (lambda: kiln.save_npy("a.npy\0b", [1]), ValueError, "NUL"),
    (lambda: kiln.save_npy("a.npy", [1], comm="world"), TypeError, "mpi4py"),
    (lambda: kiln.open("absent"), FileNotFoundError, "absent"),
    (lambda: kiln.open("absent", -1), ValueError, "negative"),
    (lambda: kiln.checkpoints("absent"), FileNotFoundError, "absent"),
])
def test_bad_input_names_its_cause(call, kind, words):
    np.save("a.npy", numbered((4, 3)))
    np.save("objects.npy", np.array([{}]))
    with pytest.raises(kind, match=words):
        call()
    assert same(np.load("a.npy"), numbered((4, 3)))


@pytest.mark.parametrize("description", [b"'|O'", b"[('a', '|O')]", b"'<f4'", b"__import__('os')"])
def test_a_stored_type_must_describe_plain_bytes(description):
    with pytest.raises(kiln.ForeignError):
        kiln._memory.numpy_type(kiln._structs.RECORD, 8, description)


@pytest.fixture
def history():
    u = np.zeros((4, 3))
    with kiln.Store("run") as store:
        store.bind("u", u, origin=(1, 2), spacing=(0.5, 4))
        store.values.update(method="rk4\x1b[2J", weights=[1, 2])
        for step in (10, 20, 30):
            u[...] = store.values["dt"] = step / 100
            store.save(step, step / 4)
    return kiln.checkpoints("run")


def test_a_store_lists_and_iterates_its_checkpoints(history):
    assert history.steps == [10, 20, 30] and history[1:].steps == [20, 30]
    assert [(each.time, each.values["dt"], each["u"][0, 0], each["u"].maximum)
            for each in history] == [(n / 4, *[n / 100] * 3) for n in (10, 20, 30)]
    checkpoint = kiln.open("run", step=20)
    assert checkpoint.info == history[-2].info and checkpoint.info.parent == history[0].info.uuid
    assert checkpoint["u"].coordinates(1).tolist() == [2, 6, 10]
    assert checkpoint.values["weights"].tolist() == [1, 2]
    assert list(checkpoint) == ["u"] and "u" in checkpoint
    with pytest.raises(KeyError, match="it is a value"):
        checkpoint["dt"]


def test_damaged_and_removed_checkpoints_do_not_hide_the_others(history, caplog):
    shutil.rmtree(history.entries[0].path)
    assert [each.step for each in history] == [20, 30]
    damage.truncate(Path(history.entries[2].path, "metadata.json"))
    listed = kiln.checkpoints("run")
    assert listed.steps == [20] and "metadata.json" in listed.entries[1].problem
    assert "1 usable of 2" in repr(listed) and "metadata.json" in repr(listed)
    with caplog.at_level(logging.WARNING, "kiln"):
        assert kiln.open("run").step == 20
    assert "step-30" in caplog.text


def test_printing(history):
    lines = repr(history[0]).splitlines()
    assert lines[0].endswith("step-10': step 10, time 2.5, 96 B")
    assert lines[1:] == ["  u  float64  (4, 3)  0.1 to 0.1", "  dt = 0.1",
                         r"  method = 'rk4\x1b[2J'", "  weights = array([1, 2])"]
    assert [line.split()[0] for line in repr(history).splitlines()[2:]] == ["10", "20", "30"]


def test_fields_outlive_their_checkpoint_and_cross_threads_and_processes(history, monkeypatch):
    with kiln.open("run") as checkpoint:
        field = checkpoint["u"]
    with kiln.Store("run", options="start=fresh") as store:
        store.bind("u", np.ones((4, 3)))
        store.save(40)
    monkeypatch.chdir("/")
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda i: field[i % 4, 0], range(100))) == {0.3}
    assert pickle.loads(pickle.dumps(field))[0, 0] == 0.3
    assert pickle.loads(pickle.dumps(checkpoint)).step == 30


def test_a_forked_process_reads_through_its_parents_handle():
    saved(numbered((1024, 1024)))
    python("-c", """if True:
        import kiln, os, sys
        field = kiln.open("store")["u"]
        total = field[...].sum()
        if os.fork() == 0:
            sys.exit(int(field[...].sum() != total))
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """, timeout=30)


def test_analysis_neither_needs_mpi4py_nor_starts_mpi(history):
    result = python("-c", """if True:
        import ctypes, sys
        sys.modules["mpi4py"] = None
        import kiln
        kiln.save_npy("u.npy", kiln.open("run")["u"])
        started = ctypes.c_int(1)
        kiln._library.lib.MPI_Initialized(ctypes.byref(started))
        print(kiln.load_npy("u.npy")[0, 0], started.value)
    """)
    assert (result.stdout, result.stderr) == ("0.3 0\n", "")
