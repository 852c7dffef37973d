"""Saving and restoring from Python, alone and under MPI."""

import gc
import os
import pickle
import shutil
import signal
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
from languages_support import import_kiln, python, require_mpi4py
from support import damage
from support.programs import SOURCE

kiln = import_kiln()
HERE = Path(__file__).parent


@pytest.fixture
def store():
    with kiln.Store("store") as opened:
        yield opened


def test_views_are_bound_in_place_and_kept_alive(store):
    padded = np.zeros((6, 5), order="F")
    points = np.zeros((4, 3), [("id", "i1"), ("mass", "f8")])
    views = {"inner": padded[1:-1, 1:-1], "member": points["mass"],
             "turned": np.zeros((3, 8)).T[::-2]}
    expected = np.arange(12.0).reshape(4, 3)
    for name, view in views.items():
        store.bind(name, view)
        view[...] = expected
    store.save(1)
    for name in views:
        assert np.array_equal(kiln.open("store")[name], expected)
    assert [field.order for field in kiln.open("store").fields.values()] == ["F", "C", "F"]

    padded[...] = points["mass"] = points["id"] = -1
    turned = weakref.ref(views.pop("turned"))
    del view
    gc.collect()
    turned()[...] = -1
    assert store.restore().step == 1
    assert np.array_equal(padded, np.pad(expected, 1, constant_values=-1))
    assert np.array_equal(points["mass"], expected) and (points["id"] == -1).all()
    assert np.array_equal(turned(), expected)
    store.unbind("turned")
    assert turned() is None


def test_values_return_as_they_were_given(store):
    values = {"dt": 0.1 + 0.2, "n": 2**62 + 1, "on": True, "z": 1 - 2j, "name": "Größe 1 ",
              "small": np.float32(0.1)}
    in_place = np.array([[1, 2], [3, 4]], "u2")
    store.values.update(values, matrix=in_place)
    store.save(1)
    store.values.update({name: type(value)() for name, value in values.items()})
    in_place[...] = 0
    store.bind_value("newer", 5, optional=True)
    store.values["newer"] = 6
    store.restore()
    assert in_place.tolist() == [[1, 2], [3, 4]]
    assert store.restored("dt") and not store.restored("newer")
    assert store.values.pop("newer") == 6 and store.values.pop("matrix") is in_place
    store.close()
    assert dict(store.values) == values
    assert list(map(type, store.values.values())) == list(map(type, values.values()))


def test_lists_share_a_count(store):
    position, mass = np.arange(30.0).reshape(3, 10).T, np.arange(10)
    count = store.bind_list("position", position, 4)
    store.bind_list("mass", mass, count)
    count.value = 7
    store.save(1)
    assert np.array_equal(kiln.open("store")["position"], position[:7])
    store.unbind("position")
    count = store.bind_list("mass", mass, 0, share=range(2, 5))
    store.restore()
    assert mass[:count].tolist() == [2, 3, 4]


@pytest.mark.parametrize("bind, kind, words", [
    (lambda store: store.bind("u", [1.0]), TypeError, "NumPy array"),
    (lambda store: store.bind("u", np.array([None])), TypeError, "Python objects"),
    (lambda store: store.bind("u", np.broadcast_to(1.0, (9, 9))), ValueError, "broadcast"),
    (lambda store: store.bind("u", np.zeros(2), (2, 1)), ValueError, "cannot be part"),
    (lambda store: store.bind("u", np.zeros(2), (2,), (0.5,)), TypeError, "start"),
    (lambda store: store.bind("u", np.zeros(2), spacing=(1, 2)), ValueError, "spacing"),
    (lambda store: store.bind("u", np.zeros(2), order="K"), ValueError, "'C', 'F'"),
    (lambda store: store.bind("u", np.zeros(2), lossy=True), TypeError, "error bound"),
    (lambda store: store.bind("u", np.zeros(2, int), lossy="16bit"), kiln.InvalidError, "float"),
    (lambda store: store.bind_boxes("u", [], (2,)), ValueError, "dtype"),
    (lambda store: store.bind_list("u", np.zeros((2, 2, 2))), ValueError, "records"),
    (lambda store: store.bind_list("u", np.broadcast_to([1, 2], (9, 2))), ValueError, "broadcast"),
    (lambda store: store.bind_list("u", np.zeros(2), share=range(0, 4, 2)), ValueError, "consec"),
    (lambda store: store.bind_value("u", None), TypeError, "plain numbers"),
    (lambda store: store.bind_value("u", "a\0b"), ValueError, "NUL"),
    (lambda store: store.bind_value("u", np.zeros(4)[::2]), ValueError, "contiguous"),
    (lambda store: store.bind_value("u", "x" * 70000), kiln.InvalidError, "65536"),
])
def test_a_bad_binding_raises_and_blocks_saves_until_it_is_replaced(store, bind, kind, words):
    store.bind("u", np.zeros(2))
    for call in (lambda: bind(store), lambda: store.save(1)):
        with pytest.raises(kind, match=words):
            call()
        store.due(1)
    store.bind("u", np.ones(2))
    store.save(1)
    assert kiln.open("store")["u"][0] == 1


def test_a_read_only_array_saves_but_does_not_restore(store):
    store.bind("u", np.broadcast_to(np.arange(3), (2, 3)))
    store.save(1)
    assert kiln.open("store")["u"][...].tolist() == [[0, 1, 2]] * 2
    with pytest.raises(ValueError, match="read-only"):
        store.restore()


WIDE = [("x", "f8"), ("cache", "f8"), ("z", "f8")]
TUCKED = np.dtype([("x", "i4"), ("cache", "i1"), ("z", "f8")], align=True)


@pytest.mark.parametrize("particles", [
    np.zeros(3, WIDE), np.zeros((3, 3)).view(WIDE)[:, 0], np.zeros(3, [("p", WIDE)])["p"],
    np.zeros(3, TUCKED), np.zeros(3, [("p", TUCKED)])["p"],
], ids=["plain", "viewed", "nested", "in padding", "nested in padding"])
def test_a_restore_never_overwrites_the_members_that_a_view_leaves_out(store, particles):
    store.bind("p", particles[1:][["x", "z"]])
    store.save(1)
    particles["cache"] = 2
    with pytest.raises(ValueError, match="each member apart"):
        store.restore()
    assert particles["cache"].tolist() == [2] * 3
    with kiln.Store("whole") as whole:
        whole.bind("p", particles)
        whole.save(1)
        assert whole.restore().step == 1


def test_a_checkpoint_that_is_opened_again_must_be_the_same():
    def publish(number):
        shutil.rmtree("run", ignore_errors=True)
        with kiln.Store("run") as run:
            run.bind("u", np.full(9, number))
            run.save(1)

    publish(1.0)
    with kiln.open("run") as checkpoint:
        field = checkpoint["u"]
    pickled = pickle.dumps(field)
    assert pickle.loads(pickled)[0] == 1
    publish(2.0)
    for stale in (field, field, pickle.loads(pickled)):  # a refusal must last
        with pytest.raises(kiln.DamagedError, match="changed since it was opened"):
            stale[0]


def test_errors_have_fitting_types(store, capfd):
    store.bind("u", np.zeros(2))
    store.save(1)
    with pytest.raises(kiln.BusyError):
        kiln.Store("store", options={"lock_wait": "1ms"})
    with pytest.raises(kiln.NotFoundError):
        store.restore(2)
    store.bind("u", np.zeros(2, "f4"))
    with pytest.raises(kiln.MismatchError, match="float32"):
        store.restore()
    with pytest.raises(kiln.StateError):
        store.save(2)
    store.close()
    with pytest.raises(RuntimeError, match="closed"):
        store.save(2)
    assert capfd.readouterr().err == ""


def test_lossy_fields_and_options_as_a_mapping():
    exact = np.sqrt(np.arange(1000.0))
    with kiln.Store("a,b") as store:
        store.bind("u", exact, lossy=0.01)
        store.save(1)
    found = np.zeros(1000)
    with kiln.Store("next", options={"from": Path("a,b"), "direct": False}) as store:
        store.bind("u", found, allow_lossy=True)
        assert store.restore().lossy
    assert 0 < np.abs(found - exact).max() <= 0.01


def test_the_schedule_background_saves_and_a_signal():
    u = np.zeros(3)
    with kiln.Store("store", options="every=2steps") as store:
        store.bind("u", u)
        assert store.restore() is None
        assert [(store.due(step), store.step(step)) for step in (1, 2)] == [(0, 0), (1, 0)]
        store.save_async(3)
        u += 1
        store.wait()
        os.kill(os.getpid(), signal.SIGUSR1)
        assert store.step(5) and store.stopping
        assert {each.step: each["u"][0] for each in store.checkpoints()} == {2: 0, 3: 0, 5: 1}


def test_sizes_come_from_the_newest_intact_candidate(store):
    assert list(store.candidates()) == []
    for size in (3, 5):
        store.bind("u", np.arange(size))
        store.save(size)
    damage.flip(Path(kiln.open("store").path, "fields/u.bin"))
    tried = []
    for candidate in store.candidates():
        tried.append(candidate)
        u = np.empty(candidate["u"].shape, candidate["u"].dtype)
        store.bind("u", u)
        try:
            store.restore_from(candidate)
            break
        except kiln.DamagedError:
            pass
    assert [each.step for each in tried] == [5, 3] and u.tolist() == [0, 1, 2]
    assert tried[1]["u"][2] == 2
    with pytest.raises(ValueError, match="gave last"):
        store.restore_from(tried[0])


def test_other_threads_run_while_kiln_waits(store):
    """Only the other thread can release the lock that this one waits for."""
    closer = threading.Timer(0.05, store.close)
    closer.start()
    kiln.Store("store", options="lock_wait=20s").close()
    closer.join()


def test_an_exception_closes_the_store_and_publishes_the_background_save():
    with pytest.raises(ZeroDivisionError), kiln.Store("store") as store:
        store.bind("u", np.zeros(2))
        store.save_async(1)
        1 / 0
    assert kiln.checkpoints("store").steps == [1] and "closed" in repr(store)


def test_the_interface_under_mpi():
    require_mpi4py()
    result = python("-m", "mpi4py", HERE / "python_cases.py", ranks=3, timeout=60)
    assert result.stdout == "all passed\n"


def test_the_membrane_restarts_bit_for_bit_on_other_ranks():
    require_mpi4py()
    example = ["-m", "mpi4py", SOURCE / "doc/examples/membrane.py"]
    python(*example, "undisturbed", 80, ranks=1)
    python(*example, "restarted", 30, ranks=3)
    assert python(*example, "restarted", 80, ranks=2).stdout == "ran from step 30 to 80\n"
    for name in ("height", "velocity"):
        expected = kiln.open("undisturbed")[name][...]
        assert kiln.open("restarted")[name][...].tobytes() == expected.tobytes()
        assert 0.01 < np.abs(expected).max() < 1
