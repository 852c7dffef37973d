"""The recorded order of writes, syncs and renames. Unlike the power cuts this needs no mount, and
it finds the missing syncs that a journal would hide."""

import collections
import shutil
from pathlib import Path

import pytest

from fault_tools import NO_GRACE, SAMPLED, events, job, preloaded, steps
from mpi.format_reader import SECTION, Checkpoint
from support.depth import tally
from support.programs import built, run
from write_order import Storage

STRIPE = 128 << 10


def traced(root, *command, ranks=2, status=0, **variables):
    words = preloaded(root, trace="log", **variables)
    return run(*words, *command, ranks=ranks, status=status, env=NO_GRACE)


def replay():
    storage = Storage().replay(events())
    tally("recorded calls replayed on forgetful storage", len(events()))
    return storage


def position_after(name, is_wanted, log):
    """The number of rank 0's call after the wanted one. No call before it may have failed."""
    calls = [event for event in events(log) if event.rank == 0 and event.name != "syncing"]
    return 1 + next(i for i, call in enumerate(calls) if call.name == name and is_wanted(call))


@pytest.mark.parametrize("options", SAMPLED)
def test_a_job_with_retention(root, options):
    store = root / "runs/1/store"
    traced(root, *job(store, options + ",keep=2", saves=4), ranks=3)
    storage = replay()
    assert storage.seen["saved"] == 4 and len(storage.origins) == 2

    # The trace is complete: it has a write for each page that holds data.
    [newest] = store.glob("*-step-4")
    [staging] = [event.path for event in events() if event.target == str(newest)]
    pages = collections.Counter(str(path) for path, _ in storage.writers)
    for file in filter(lambda path: path.is_file(), newest.rglob("*")):
        assert pages[f"{staging}/{file.relative_to(newest)}"] == -(-file.stat().st_size // 4096)

    # The ranks' parts of a field's file meet only at the boundaries of stripes.
    stripes = {}
    for (path, page), rank in storage.writers.items():
        if path.parent.name == "fields":
            assert stripes.setdefault((path, page * 4096 // STRIPE), rank) == rank


def test_an_index_that_several_ranks_write(root):
    """Names are late, as all but rank 0 may have to wait for that of the index."""
    words = preloaded(root, trace=Path("log").resolve(), quirks="late_names")
    run(*words, built("tests/mpi/sections"), "any_ranks_read_what_any_wrote", ranks=3, cwd=root)
    [newest] = root.glob("*/run.ckpt/*-step-2")
    [staging] = [event.path for event in events() if event.target == str(newest)]
    sections = {(page * 4096 // SECTION, rank) for (path, page), rank in replay().writers.items()
                if str(path) == f"{staging}/blocks.idx"}
    assert sections == {(0, 0), (1, 0), (2, 1), (3, 2)}
    assert Checkpoint(newest).fields["f05"][7] == (7 * 16 + 5) * 3 + 2


def test_an_operator_who_pins_and_prunes(root):
    run(*job(root / "store", saves=4), ranks=1)
    for mark in "reject", "clear", "pin":
        traced(root, built("kiln"), "mark", mark, root / "store", "--step", "1", ranks=None)
        replay().assert_durable(lambda item: True, f"when `kiln mark {mark}` returns")
    traced(root, built("kiln"), "prune", root / "store", "--keep", "1", ranks=None)
    assert len(replay().origins) == 2


def test_an_array_file_in_a_new_directory(root):
    traced(root, *job([root / "out/1/u.npy"] * 2))
    seen = replay().seen
    assert seen["saved"] == seen["rename"] == 2


def test_a_save_that_takes_its_checkpoint_back(root):
    command = job(root / "store", saves=1, log="job.log")
    run(*preloaded(root, trace="rehearsal"), *command, ranks=1)
    shutil.rmtree(root / "store")
    last_sync = position_after("rename", lambda call: call.target.endswith("-step-1"), "rehearsal")
    traced(root, *command, ranks=1, status=1, fail=f"0:{last_sync}")
    storage = replay()
    assert len(storage.origins) == 1 and storage.seen["unlink"] > 0


MOMENTS = {
    "made the store": ("mkdir", lambda call: call.path.endswith("/store")),
    "made its parent": ("mkdir", lambda call: call.path.endswith("/runs")),
    "published": ("rename", lambda call: call.target.endswith("-step-2")),
    "began to delete": ("rename", lambda call: call.path.endswith("-step-1")),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_what_a_killed_job_left_unsynced(root, moment):
    """A kill just before a sync leaves a name that is there to see, but not durable."""
    store = root / "runs/store"
    command = job(store, "keep=1", saves=2, log="job.log")
    run(*preloaded(root, trace="rehearsal"), *command, ranks=1)
    shutil.rmtree(root / "runs")
    call = position_after(*MOMENTS[moment], "rehearsal")
    assert traced(root, *command, ranks=1, status=None, kill=f"0:{call}").returncode != 0
    assert events()[-1].name == MOMENTS[moment][0]

    if moment == "published":
        traced(root, built("kiln"), "prune", store, "--keep", "1", ranks=None)
    traced(root, *job(store, "keep=1", saves=1), ranks=1)
    assert steps("saved")
    replay()
