"""A store beside the program's own children and signal handlers."""

from pathlib import Path

from languages_support import import_kiln, python

import_kiln()


def run_script(text):
    Path("script.py").write_text(f"import faulthandler, kiln, numpy, os, signal, sys\n{text}")
    return python("script.py")


def test_a_forked_child_ends_on_sigterm_and_may_step_a_store_of_its_own():
    result = run_script("""
def in_child(work):
    if (child := os.fork()) == 0:
        os._exit(work() or 0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

def simulate():
    own = kiln.Store("own")
    own.step(1)
    signal.raise_signal(signal.SIGTERM)
    return 75 * own.step(2)

with kiln.Store("store") as store:
    store.step(1)
    print(in_child(lambda: signal.raise_signal(signal.SIGTERM)), in_child(simulate), store.step(2))
""")
    assert result.stdout == "-15 75 False\n"


def test_a_forked_child_neither_keeps_the_lock_nor_gives_it_up():
    result = run_script("""
store = kiln.Store("store")
(closed, tell), (done, release) = os.pipe(), os.pipe()
for closes in (True, False):
    if os.fork() == 0:
        if closes:
            store.close()
            os.write(tell, b".")
        os.close(release)
        os._exit(len(os.read(done, 1)))
os.read(closed, 1)
try:
    kiln.Store("store", options="lock_wait=0s")
except kiln.BusyError:
    print("held")
store.close()
kiln.Store("store", options="lock_wait=0s").close()
""")
    assert result.stdout == "held\n"


def test_a_sigterm_right_after_the_fork_is_not_lost():
    result = run_script("""
with kiln.Store("store") as store:
    store.step(1)
    for _ in range(30):
        sent, tell = os.pipe()
        if (child := os.fork()) == 0:
            os._exit(len(os.read(sent, 1)))
        os.kill(child, signal.SIGTERM)
        os.write(tell, b".")
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
""")
    assert result.stdout == "-15\n" * 30


def test_a_forked_child_leaves_a_background_save_alone():
    result = run_script("""
from kiln._library import lib
with kiln.Store("store", options="keep=1") as store:
    store.bind("u", numpy.ones(5_000_000))
    store.save(1)
    store.save_async(2)
    if os.fork() == 0:
        print(lib.kiln_wait(store._handle), lib.kiln_close(store._handle))
        try:
            store.wait()
        except kiln.StateError:
            sys.exit(0)
    print(os.wait()[1], [each.step for each in store.checkpoints()])
kiln.verify("store", 2)
""")
    assert result.stdout == "-11 0\n0 [1]\n"


def test_the_lock_dies_with_its_job_though_a_child_lives_on():
    run_script("""
(ready, tell), (done, release) = os.pipe(), os.pipe()
if (job := os.fork()) == 0:
    store = kiln.Store("store")
    if os.fork() == 0:
        os.close(release)
        os.write(tell, b".")
        os.read(done, 1)
    os._exit(0)
os.waitpid(job, 0)
os.read(ready, 1)
kiln.Store("store", options="lock_wait=0s").close()
""")


def test_a_handler_that_chains_to_kiln_runs_once_beside_a_later_store():
    result = run_script("""
signal.signal(signal.SIGUSR1, lambda *_: print("first"))
with kiln.Store("one") as store:
    store.step(1)
    faulthandler.register(signal.SIGUSR1, chain=True, all_threads=False)
with kiln.Store("two") as store:
    store.step(1)
    signal.raise_signal(signal.SIGUSR1)
    print(store.step(2))
signal.raise_signal(signal.SIGUSR1)
""")
    assert result.stdout == "first\nTrue\nfirst\n"
    assert result.stderr.count("Stack") == 2
