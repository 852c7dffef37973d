"""Several jobs and operators at one store, and several stores in one job."""

import random
import time

import pytest

from fault_tools import events, failures, job, plans, preloaded, steps, sweep
from support.depth import SEED, depth, tally
from support.programs import built, kiln, run, wait_until

VISITS = "visits by another process in the middle of a call"
BUSY = -10
FOR_EVER = 10**9


@pytest.mark.parametrize("options", depth(["async=on"], ["async=on", "driver=mpiio,compress=zstd"]))
def test_operators_at_every_call_of_a_job(root, options):
    chosen = plans(["save", "restore"], ["inspector", "pruner", "rival"], [0, 1], [options])
    assert sweep(root, VISITS, chosen, quick=4) == 0


@pytest.mark.parametrize("ranks", depth([2, 3], [1, 2, 3, 5]))
def test_threads_that_pause_anywhere(ranks):
    assert run(built("tests/faults/schedules"), ranks=ranks).stdout.count("ok ") == 3


def test_an_array_file_is_replaced_under_its_readers(root):
    command = [*preloaded(root), "env", f"--chdir={root}", built("tests/faults/replaced")]
    assert run(*command, ranks=2).stdout.count("ok ") == 2


def test_operators_at_every_call_of_a_deletion(root):
    chosen = plans(["retain", "prune"], ["inspector", "pruner", "pinner"], [0], [""])
    assert sweep(root, VISITS, chosen, quick=6) == 0


def test_a_pin_at_the_last_moment(root):
    assert sweep(root, VISITS, plans(["retain", "prune"], ["late-pinner"], [0], [""]), quick=0) == 0


@pytest.mark.parametrize("options", depth(["layout=global"], ["layout=global", "driver=mpiio"]))
def test_a_deletion_at_every_call_of_a_reader(root, options):
    chosen = plans(["watch", "read"], ["writer"], [0, 1], [options])
    chosen += plans(["list", "verify", "prune", "pin"], ["writer"], [0], [options])
    sweep(root, VISITS, chosen, quick=6)


@pytest.mark.parametrize("quirk", ["no_locks", "node_locks"])
def test_a_rival_at_every_call_of_a_save_without_locks(root, quirk):
    options = "layout=global" if quirk == "no_locks" else "async=on,layout=sharded"
    chosen = plans(["save"], ["rival", "slow-rival"], [0, 1], [options])
    assert sweep(root, VISITS, chosen, quick=8, quirks=quirk) > 0


def test_a_prune_beside_a_save_that_takes_its_checkpoint_back(root):
    assert sweep(root, VISITS, plans(["save"], ["pruner-and-EIO"], [0], [""]), quick=0) > 0
    assert sweep(root, VISITS, plans(["prune"], ["withdrawer"], [0], [""]), quick=30) == 0


def test_a_pruner_at_every_call_of_a_save_without_locks(root):
    chosen = plans(["save"], ["pruner"], [0, 1], [""])
    assert sweep(root, VISITS, chosen, quick=8, quirks="no_locks") == 0


def test_stores_and_communicators_in_one_program():
    assert run(built("tests/faults/together"), ranks=4).stdout.count("ok ") == 5


def test_the_lock_keeps_a_second_job_out_and_dies_with_the_first(root, start):
    store = root / "store"
    first = start(*job(store, "keep=2", FOR_EVER, "first"), ranks=2)
    wait_until(lambda: steps("saved", "first"), "a save")
    patient = start(*job(store, "lock_wait=100s", 1, "patient"), ranks=2)
    run(*job(store, "lock_wait=200ms", 1), ranks=1, status=1)
    [(status, message)] = failures()
    assert status == BUSY and any(f"process {pid} " in message for pid in first.pids())
    assert not events("patient")

    first.kill()
    patient.wait()
    assert steps("restored", "patient")[0] - steps("saved", "first")[-1] in (0, 1)


@pytest.mark.parametrize("quirk", depth(["node_locks"], ["no_locks", "node_locks"]))
def test_two_jobs_race_without_locks(root, start, quirk):
    """Both go through the store again and again, and stop saving whenever they lose."""
    store, chooser = root / "store", random.Random(SEED)
    rounds, under = [store] * depth(30, 300), preloaded(root, quirks=quirk)
    racers = [
        start(*under, *job(rounds, f"{options},keep=3,name_wait=0s", chooser.randint(2, 4), log),
              ranks=2)
        for log, options in (("a", "layout=global"), ("b", "async=on,compress=zstd"))
    ]
    for racer in racers:
        racer.wait(status=None)
    for log in "ab":
        assert sum(event.name == "closed" for event in events(log)) == len(rounds)

    # A step saved by both would be a fork, and a step saved by neither a false failure.
    saved = sorted(steps("saved", "a") + steps("saved", "b"))
    assert saved == list(range(1, len(saved) + 1))
    lost = failures("a") + failures("b")
    assert [(status, message) for status, message in lost if status != BUSY] == []
    run(*job(store), ranks=1)
    assert steps("restored") == [len(saved)]
    tally("saves by two jobs that race without locks", len(saved) + len(lost))
    tally("of those saves, refused", len(lost))


def test_operators_and_readers_beside_a_busy_job(root, start):
    store = root / "store"
    run(*job(store, saves=1, log="first"), ranks=1)
    kiln("mark", "pin", store)  # verify fails if all are deleted before it gets to them
    writer = start(*job(store, "async=on,keep=4", FOR_EVER, "writer"), ranks=2)
    wait_until(lambda: steps("saved", "writer"), "a save")
    reader = start(*job([store] * depth(20, 400), "mode=read,name_wait=0s"), ranks=2)
    deadline = time.monotonic() + depth(0.5, 8)
    while reader.process.poll() is None or time.monotonic() < deadline:
        kiln("list", store)
        kiln("verify", store)
        kiln("prune", store, "--keep", "2")
        tally("commands beside a busy job", 3)
    assert not reader.wait().stderr
    assert steps("restored") == sorted(steps("restored"))
    assert writer.process.poll() is None and not writer.stderr
    tally("restores beside a busy job", len(steps("restored")))
