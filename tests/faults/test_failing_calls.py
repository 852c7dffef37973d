"""Each call fails once. The checks are in operations.c and stores.c."""

import pytest

from fault_tools import (
    FOREGROUND, NO_GRACE, SAMPLED, SETTINGS, debris, failures, job, plans, preloaded, steps, sweep,
)
from support.depth import depth, long_only, tally
from support.programs import built, run

ONCE = ["ENOSPC", "EDQUOT", "EIO", "EINTR", "short", "ENOMEM"]
LASTING = ["lasting-ENOSPC", "lasting-EIO", "lasting-ENOMEM"]
FAULTS = "calls made to fail"
NO_SPACE = -8

# Those that the preloaded library does not know, and those that a cluster lacks or does badly.
UNWATCHED = """
    access aligned_alloc creat fdopendir flock fopen fstatat link linkat lockf mkdirat mkstemp
    openat posix_fallocate posix_memalign preadv pwritev read readlink remove renameat renameat2
    scandir statx strndup symlink sync syncfs truncate unlinkat vasprintf write
""".split()


def test_kiln_makes_no_call_that_these_tests_would_miss():
    listed = run("nm", "-D", "--undefined-only", "--format=just-symbols", built(".libs/libkiln.so"))
    called = {name.split("@")[0].removesuffix("64") for name in listed.stdout.split()}
    assert "fsync" in called
    assert called.isdisjoint(UNWATCHED)


@pytest.mark.parametrize("options", SAMPLED)
def test_save(root, options):
    assert sweep(root, FAULTS, plans(["save"], ONCE, [0, 1], [options]), quick=3) > 0


def test_every_call_of_a_save_that_takes_space(root):
    chosen = plans(["save"], ["ENOSPC"], [0, 1], ["keep=0", "driver=mpiio,hint.cb_nodes=1"])
    assert sweep(root, FAULTS, chosen, quick=0) > 0


def test_saves_of_many_files(root):
    command = [*preloaded(root), "env", f"--chdir={root}", built("tests/faults/batches")]
    assert run(*command, ranks=2).stdout.count("ok ") == 2


@pytest.mark.parametrize("options", depth(SAMPLED, FOREGROUND))
def test_restore(root, options):
    assert sweep(root, FAULTS, plans(["restore"], ONCE, [0, 1], [options]), quick=3) > 0


@pytest.mark.parametrize("operation", ["create", "open", "read", "array"])
def test_other_collective_calls(root, operation):
    assert sweep(root, FAULTS, plans([operation], ONCE, [0, 1], [""]), quick=3) > 0


@pytest.mark.parametrize("operation", ["retain", "prune", "list", "verify", "pin"])
def test_calls_of_one_process(root, operation):
    sweep(root, FAULTS, plans([operation], ONCE, [0], ["compress=zstd"]), quick=4)


@pytest.mark.parametrize("operation", ["save", "restore", "prune"])
def test_faults_that_last_through_the_clean_up(root, operation):
    chosen = plans([operation], LASTING, [0, 1], ["async=on,compress=zstd"])
    assert sweep(root, FAULTS, chosen, quick=4) > 0


@pytest.mark.parametrize("operation", ["save", "restore"])
def test_no_memory_in_cjson_and_zstd(root, operation):
    chosen = plans([operation], ["ENOMEM-in-helper"], [0, 1], ["compress=zstd"])
    assert sweep(root, FAULTS, chosen, quick=10) > 0


@long_only
@pytest.mark.parametrize("options", ["aggregators=2", "layout=sharded,files_per_node=2"])
def test_a_rank_between_others(root, options):
    chosen = plans(["save", "restore"], ["EIO", "ENOMEM"], [2], [options])
    assert sweep(root, FAULTS, chosen, quick=0, ranks=4) > 0


def fill_and_save(disk, options, rooms):
    """Returns whether a save worked at each turn of `rooms`, which sets the free space."""
    store = disk.path / "store"
    run(*job(store, options, saves=1), ranks=2, prefix=disk.prefix)
    worked = []
    for number, _ in enumerate(rooms):
        log = f"log{number}"
        run(*job(store, options, saves=1, log=log), ranks=2, prefix=disk.prefix,
            env=NO_GRACE, status=None)
        assert steps("restored", log) == [1 + sum(worked)]
        worked.append(bool(steps("saved", log)))
        if not worked[-1]:
            [(status, message)] = failures(log)
            assert status == NO_SPACE and "kiln prune" in message, message
        assert not debris(disk.outside / "store")
    tally("saves on a file system that was really full", worked.count(False))
    return worked


@pytest.mark.parametrize("options", depth(["layout=global", "driver=mpiio"], SETTINGS))
def test_a_real_file_system_without_room(small_disk, options):
    disk = small_disk("8M")

    def rooms():
        [first] = (disk.outside / "store").glob("*-step-1")
        needed = sum(-(-file.stat().st_size // 4096) for file in first.rglob("*") if file.is_file())
        for pages in depth([needed // 2], [0, needed // 2, needed - 2, needed - 1]):
            disk.fill(leave=4096 * pages)
            yield
        disk.free()
        yield

    *when_full, afterwards = fill_and_save(disk, options, rooms())
    assert afterwards and not any(when_full)


@long_only
def test_a_real_file_system_without_inodes(small_disk):
    disk = small_disk("8M", inodes=24)

    def rooms():
        fillers = []
        with pytest.raises(OSError):
            while True:
                (disk.outside / f"filler{len(fillers)}").touch()
                fillers.append(disk.outside / f"filler{len(fillers)}")
        for filler in fillers[:8]:
            yield
            filler.unlink()

    assert fill_and_save(disk, "", rooms()) == [False] * 7 + [True]
