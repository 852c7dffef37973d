"""The benchmarks of the languages and the sweep build, run, and get their values back."""

import json
from pathlib import Path

from languages_support import import_kiln, require_fortran, require_mpi4py
from support.programs import SOURCE, run

import_kiln()
require_fortran()


def samples(*arguments):
    """By suite, case and contender."""
    require_mpi4py()
    run(SOURCE / "scripts/bench", *arguments, "--shrink=32768", "--runs=1", "--dir=.",
        "--json=run.json", timeout=600)
    return {suite: {name: case["samples"] for name, case in cases.items()}
            for suite, cases in json.loads(Path("run.json").read_text())["suites"].items()}


def test_every_contender_is_measured():
    cases = samples("languages", "--case=strided,npy-slab,read")["languages"]
    assert {name: len(case) for name, case in cases.items()} == {
        "strided": 3, "npy-slab": 3, "read": 5}


def test_the_sweep_takes_every_path():
    suites = samples("sweep", "sweep-languages", "sweep-commands", "sweep-reads", "--case=16-byte",
                     "--only=kiln,numpy,verify,diff,npy,bin")
    for suite, who, figure in [("sweep", "kiln-mpiio", "restore"),
                               ("sweep-languages", "kiln-fortran", "restore"),
                               ("sweep-languages", "kiln-async-python", "restore"),
                               ("sweep-commands", "npy", "import"),
                               ("sweep-reads", "kiln[...]", "cold")]:
        assert figure in suites[suite]["16-byte"][who]
