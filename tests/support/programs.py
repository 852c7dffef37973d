"""Finds the built programs and runs them, alone or under MPI."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KILN_BUILD", SOURCE / "build")).resolve()
KILN = BUILD / "kiln"
TIMEOUT = 120

# Root without capabilities obeys permission bits like anyone else, and unlike another
# account it can still reach a build directory below /root.
AS_ORDINARY_USER = (
    ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
)

MPI_ENVIRONMENT = dict(
    line.split("=", 1)
    for line in (SOURCE / "scripts/local-mpi.env").read_text().splitlines()
    if not line.startswith("#")
)


def built(path):
    """A file of the build directory, such as "doc/examples/heat"."""
    file = BUILD / path
    assert file.exists(), f"{file} is not built: run `make check`, or set KILN_BUILD"
    return file


def environment(changes=None):
    """The caller's environment without what would steer Kiln. A value of None unsets."""
    merged = {
        name: value
        for name, value in os.environ.items()
        if name != "KILN_OPTIONS" and not name.startswith("SLURM_")
    }
    merged.update(MPI_ENVIRONMENT)
    merged.update(changes or {})
    return {name: str(value) for name, value in merged.items() if value is not None}


def mpiexec(ranks):
    """The words that start `ranks` copies of the command that follows them."""
    return [*shlex.split(os.environ.get("MPIEXEC") or "mpiexec"), "-n", str(ranks)]


def wait_until(condition, what, timeout=TIMEOUT):
    """Polls until `condition()` is true, and returns its result."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def _living_processes():
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError, ValueError):
            state, parent, _, session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            if state != b"Z":
                yield int(stat.parent.name), int(parent), int(session)


class Job:
    """A running command in a session of its own.

    With `ranks` it runs under MPI. `prefix` goes before everything else: AS_ORDINARY_USER, or
    a small disk's `prefix`. `env` holds changes to the environment.
    """

    def __init__(self, *command, ranks=None, prefix=(), env=None, cwd=None, input=""):
        launcher = mpiexec(ranks) if ranks else []
        self.command = [str(word) for word in (*prefix, *launcher, *command)]
        # Launchers that share a session directory race to remove it, and killed ones litter.
        self._scratch = Path(tempfile.mkdtemp(prefix="kiln-", dir="/dev/shm"))
        private = {
            "OMPI_MCA_orte_tmpdir_base": self._scratch,
            "OMPI_MCA_btl_vader_backing_directory": self._scratch,
            "OMPI_MCA_osc_sm_backing_directory": self._scratch,
            "PRTE_MCA_prte_tmpdir_base": self._scratch,
        }
        (self._scratch / "in").write_bytes(os.fsencode(input))
        with (
            open(self._scratch / "in", "rb") as stdin,
            open(self._scratch / "out", "ab") as stdout,
            open(self._scratch / "err", "ab") as stderr,
        ):
            self.process = subprocess.Popen(
                self.command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=cwd,
                env=environment({**private, **(env or {})}), start_new_session=True,
            )
        self.pid = self.process.pid

    @property
    def stdout(self):
        """What it has printed so far."""
        return os.fsdecode((self._scratch / "out").read_bytes())

    @property
    def stderr(self):
        return os.fsdecode((self._scratch / "err").read_bytes())

    def pids(self):
        """Its living processes: those of its session, and their descendants."""
        processes = list(_living_processes())
        found = {pid for pid, _, session in processes if session == self.pid}
        while children := {pid for pid, parent, _ in processes if parent in found} - found:
            found |= children
        return sorted(found)

    def kill(self):
        """Ends the launcher and every rank with SIGKILL, and waits until they are gone."""
        while pids := self.pids():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.process.wait()

    def wait(self, status=0, timeout=TIMEOUT):
        """Returns a CompletedProcess. The exit status must be `status`, unless that is None."""
        try:
            found = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(self._report(f"still ran after {timeout} s")) from None
        if status is not None and found != status:
            raise AssertionError(self._report(f"exited with {found}, not {status}"))
        return subprocess.CompletedProcess(self.command, found, self.stdout, self.stderr)

    def close(self):
        self.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _report(self, problem):
        return (
            f"{shlex.join(self.command)} {problem}\n"
            f"--- stdout\n{self.stdout[-4000:]}\n--- stderr\n{self.stderr[-4000:]}"
        )


def run(*command, status=0, timeout=TIMEOUT, **options):
    """Runs a Job to its end: see Job and Job.wait."""
    with contextlib.closing(Job(*command, **options)) as job:
        return job.wait(status, timeout)


def kiln(*arguments, **options):
    return run(built("kiln"), *arguments, **options)


def bytes_read(*arguments, **options):
    """By the command, from all files. A shell's count takes in that of its child."""
    script = '"$@" >/dev/null; status=$?; cat /proc/$$/io; exit $status'
    counts = run("sh", "-c", script, "sh", built("kiln"), *arguments, **options).stdout.split()
    return int(counts[counts.index("rchar:") + 1])


def kiln_json(*arguments, **options):
    return json.loads(kiln(*arguments, "--json", **options).stdout)
