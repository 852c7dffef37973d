"""What a suite measures with."""
import math
import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from . import adios2, files
from .case import Case
from .contenders import KILN, Contender
from .report import Report
from .results import ACTIONS, Results
from .worker import Failure, OutOfTime, Worker

Trial = Callable[[], dict[str, float]]
Command = Sequence[str | Path]

DRIVER = "tests/bench/driver/driver"
SMALL_BYTES, SMALL_REPEATS = 16 << 20, 5  # small cases are noisy and cheap, so they run more often
HUGE_BYTES = 2 << 30  # beyond this, there is one round, and one driver at a time holds the arrays
FAR_BEHIND, WORTH_CUTTING = 1.5, 0.03  # times the best peer, and seconds
LIMIT, LEAST_LIMIT = 10, 1.5  # times the best peer, and seconds
# These make tests robust. Users run with Open MPI's defaults, so all contenders do here.
TEST_SETTINGS = ["OMPI_MCA_mpi_yield_when_idle", "OMPI_MCA_btl_vader_single_copy_mechanism",
                 "OMPI_MCA_hwloc_base_binding_policy", "PRTE_MCA_hwloc_default_binding_policy"]
# Open MPI 5's launcher cannot be held to loopback.
OWN_NETWORK = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--net", "sh", "-c",
               'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "sh"]


class Bench:
    def __init__(self, settings: Namespace) -> None:
        self.settings = settings
        self.source = Path(__file__).resolve().parents[3]
        self.build = Path(os.environ.get("KILN_BUILD", self.source / "build"))
        self.cache = self.build / "bench"
        self.cache.mkdir(exist_ok=True)
        self.scratch = [tempfile.TemporaryDirectory(prefix="kiln-bench-", dir=place)
                        for place in (settings.dir or self.cache, "/dev/shm")]
        self.dir, self.tmpfs = (Path(each.name).resolve() for each in self.scratch)
        self.report = Report()
        self.results: dict[str, Results] = {}
        self.failures = 0
        self.workers: dict[tuple[str, int, str], Worker] = {}
        self.environment = dict(os.environ, OMPI_MCA_odls_base_sigkill_timeout="0",
                                PYTHONPATH=str(self.build / "python"))
        self.environment["LD_LIBRARY_PATH"] = ":".join(
            filter(None, [f"{self.build}/.libs", os.environ.get("LD_LIBRARY_PATH")]))
        for name in TEST_SETTINGS:
            self.environment.pop(name, None)
        if settings.options:
            self.environment["KILN_OPTIONS"] = settings.options

    def clear(self) -> None:
        self.end_workers()
        for path in [*self.dir.iterdir(), *self.tmpfs.iterdir()]:
            files.remove(path)

    def close(self) -> None:
        self.end_workers()
        for each in self.scratch:
            each.cleanup()

    def wants(self, case: str) -> bool:
        return not self.settings.case or case in self.settings.case

    def admits(self, name: str) -> bool:
        return not self.settings.only or name.startswith(tuple(self.settings.only))

    def sized(self, case: Case) -> Case:
        return case.shrunk(self.settings.shrink)

    def mpirun(self, ranks: int) -> list[str]:
        return ["mpirun", "-n", str(ranks)]

    def output(self, command: Command, env: Mapping[str, str] | None = None) -> str:
        done = subprocess.run(command, env={**self.environment, **(env or {})}, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode != 0:
            raise Failure(f"{' '.join(map(str, command))}\n{done.stdout[-500:]}{done.stderr}")
        return done.stdout

    def timed(self, command: Command, env: Mapping[str, str] | None = None) -> float:
        began = time.perf_counter()
        self.output(command, env)
        return time.perf_counter() - began

    def make(self, *targets: str) -> None:
        for target in targets:  # "all" starts a second make, which would race with this one
            self.output(["make", "-s", "-C", self.build, f"-j{os.cpu_count()}", target])

    @cached_property
    def kiln(self) -> Path:
        """The command as installed. In the build it is a script of libtool's, which takes 10 ms."""
        staged = self.cache / "installed"
        files.remove(staged)
        self.output(["make", "-s", "-C", self.build, "install", f"DESTDIR={staged}"])
        [command] = staged.rglob("bin/kiln")
        return command

    @cached_property
    def adios2(self) -> tuple[Path, Path] | None:
        found = adios2.prepare(self.source / "tests/bench/driver", self.cache)
        if not found:
            self.report.note("ADIOS2 was not run: install micromamba, or set KILN_BENCH_ADIOS2.")
        return found

    @cached_property
    def fortran_driver(self) -> Command:
        self.make(f"{DRIVER}-fortran")
        return [self.build / f"{DRIVER}-fortran"]

    @cached_property
    def python_driver(self) -> Command:
        self.make(f"{DRIVER}-python.la")
        return [*self.python("driver/in_python.py"),
                (self.build / DRIVER).parent / ".libs/driver-python.so"]

    def python(self, script: str) -> Command:
        return [sys.executable, "-m", "mpi4py", self.source / "tests/bench" / script]

    def start_worker(self, mpi: str, ranks: int, language: str) -> Worker:
        environment = dict(self.environment)
        if mpi == "adios2":
            assert self.adios2
            mpirun, driver = self.adios2
            environment["OMPI_MCA_btl"] = "self,sm"
            environment.pop("OMPI_MCA_plm", None)
            return Worker([*OWN_NETWORK, str(mpirun), "-n", str(ranks), str(driver)], ranks,
                          environment)
        environment["OMPI_MCA_io"] = "ompio" if mpi == "ompio" else "^ompio"
        program = (self.fortran_driver if language == "Fortran" else
                   self.python_driver if language == "Python" else [self.build / DRIVER])
        return Worker([*self.mpirun(ranks), *map(str, program)], ranks, environment)

    def end_workers(self, but_for_ranks: Iterable[int] = ()) -> None:
        for key in [key for key in self.workers if key[1] not in but_for_ranks]:
            self.workers.pop(key).close()

    def drive(self, case: Case, contender: Contender, action: str, path: Path,
              limit: float = 0) -> dict[str, float]:
        """One "save" or "restore" by the driver."""
        ranks = case.ranks if action == "save" else case.restore_ranks
        key = contender.mpi, ranks, contender.language
        if case.bytes > HUGE_BYTES and list(self.workers) != [key]:
            self.end_workers()
        if key not in self.workers:
            self.workers[key] = self.start_worker(*key)
        try:
            return self.workers[key].ask([
                *case.words(), f"library={contender.library}", f"options={contender.options}",
                *contender.words, f"do={action}", f"path={path}", f"limit={limit:g}"])
        except Failure:
            self.workers.pop(key).close()
            raise

    def stored(self, case: Case, contender: Contender = KILN) -> Path:
        """A new store that holds the case."""
        folder = Path(tempfile.mkdtemp(dir=self.tmpfs if case.tmpfs else self.dir))
        self.drive(case, contender, "save", folder)
        return folder / "data"

    def run_contender(self, case: Case, contender: Contender, peers: list[Contender],
                      results: Results) -> None:
        actions = ACTIONS if contender.restores else ["save"]
        best = {action: results.best(peers, action) if contender.peer else math.nan
                for action in actions}
        if all(results.median(contender.name, action) > max(FAR_BEHIND * seconds, WORTH_CUTTING)
               for action, seconds in best.items()):
            results.cut_off[contender.name] = "far behind"
            return
        path = (self.tmpfs if case.tmpfs else self.dir) / "run"
        for action, seconds in best.items():
            limit = 0 if math.isnan(seconds) else max(LIMIT * seconds, LEAST_LIMIT)
            try:
                results.add(contender.name, self.drive(case, contender, action, path, limit))
            except OutOfTime:
                results.cut_off[contender.name] = f"{action} stopped at {limit:.1f} s"
                break
            except Failure as failure:
                print(f"{contender.name} failed on {case.name}: {failure}", file=sys.stderr)
                results.cut_off[contender.name] = f"{action} FAILED"
                self.failures += not contender.peer
                break
        files.remove(path)

    def rounds(self, case: Case) -> int:
        if case.bytes > HUGE_BYTES:
            return 1
        small = case.bytes < SMALL_BYTES and self.settings.shrink == 1
        return int(self.settings.runs * (SMALL_REPEATS if small else 1))

    def race(self, case: Case, trials: Mapping[str, Trial],
             contenders: Iterable[Contender] = ()) -> Results:
        """Runs the trials and the driver's contenders in turn, round after round."""
        print(f"{case.name} ...", file=sys.stderr, flush=True)
        self.end_workers(but_for_ranks=(case.ranks, case.restore_ranks))
        entrants = [each for each in contenders
                    if self.admits(each.name) and (each.mpi != "adios2" or self.adios2)]
        peers = [each for each in entrants if each.peer]
        results = self.results.setdefault(case.name, Results())
        for _ in range(self.rounds(case)):
            for name, trial in trials.items():
                if self.admits(name):
                    results.add(name, trial())
            for contender in entrants:
                if contender.name not in results.cut_off:
                    self.run_contender(case, contender, peers, results)
        return results

    def report_cut_offs(self) -> None:
        rows = []
        for case, results in self.results.items():
            for reason in dict.fromkeys(results.cut_off.values()):
                names = [name for name, why in results.cut_off.items() if why == reason]
                rows.append([case, reason, ", ".join(names)])
        self.report.table("Not given every run", ["case", "why", "who"], rows)
