"""Runs the C programs of this directory, which test the library through kiln.h."""

import os
import re
import shutil

import pytest
from support.programs import AS_ORDINARY_USER, SOURCE, built, run

RANKS = {
    "background": [1, 3],
    "bad_bindings": [1, 4],
    "decomposition": [1, 6, 8],
    "fallback": [1, 3],
    "fields": [1, 4, 7],
    "inspection": [1, 5],
    "lists": [5],
    "lossy": [2],
    "neighbours": [3],
    "opening": [1, 3],
    "parts": [1, 4],
    "random_fields": [3, 8],
    "retention": [2],
    "runs": [1, 2],
    "schedule": [1, 3],
    "sections": [1, 6],
    "sources": [1, 3],
    "values": [1, 3],
}
FULL_DISK = "a_full_disk_loses_nothing"
ROMIO = {"OMPI_MCA_io": "^ompio"}
COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
ASCII_CHARMAP = "<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n"


def cases_of(program):
    return re.findall(r"\bCASE\((\w+)\)", (SOURCE / f"tests/mpi/{program}.c").read_text())


def run_cases(program, cases, **options):
    """A failure ends the job, so the cases after it get a new one."""
    assert cases
    failures = []
    while cases:
        result = run(built(f"tests/mpi/{program}"), *cases, status=None, **options)
        passed = len(re.findall(r"^ok ", result.stdout, re.MULTILINE))
        if result.returncode != 0 or passed != len(cases):
            failures.append(f"{cases[passed:passed + 1]}:\n{result.stderr[:2000]}")
        cases = cases[passed + 1:]
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.mark.parametrize(
    "program, ranks", [(program, ranks) for program in RANKS for ranks in RANKS[program]]
)
def test_program(program, ranks):
    run_cases(program, cases_of(program), ranks=ranks)


def test_sizes_past_32_bits(tmp_path):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if min(memory, shutil.disk_usage(tmp_path).free) < 4 << 30:
        pytest.skip("needs 4 GiB of memory and of disk")
    run_cases("huge", cases_of("huge"), ranks=2)


def test_habits_of_host_programs(tmp_path):
    (tmp_path / "source").write_text(COMMA_LOCALE)
    (tmp_path / "charmap").write_text(ASCII_CHARMAP)
    # It complains of each category that the source leaves out.
    run("localedef", "--force", "-f", "./charmap", "-i", "./source", "./comma", status=None)
    run_cases("habits", cases_of("habits"), ranks=2, env={"LOCPATH": tmp_path})


def test_misuse_never_ends_the_program():
    assert run(built("tests/mpi/misuse"), ranks=3).stdout.count("survived") == 3


def test_the_other_mpi_io_of_open_mpi():
    run_cases("fields", cases_of("fields"), ranks=3, env=ROMIO)
    run_cases("opening", ["long_and_odd_paths_work_with_both_drivers"], ranks=3, env=ROMIO)


@pytest.mark.parametrize("ranks, env", [(1, {}), (3, {}), (2, ROMIO)])
def test_full_disk(small_disk, ranks, env):
    disk = small_disk("8M")
    run_cases("storage", [FULL_DISK], ranks=ranks, env=env,
              prefix=[*disk.prefix, "env", f"--chdir={disk.path}"])


def test_missing_permissions():
    cases = [case for case in cases_of("storage") if case != FULL_DISK]
    run_cases("storage", cases, ranks=3, prefix=AS_ORDINARY_USER)
