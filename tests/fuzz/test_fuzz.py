"""Runs each parser under libFuzzer, ASan and UBSan. To repeat a failure, give the fuzzer the file
that its report names."""

import io
import json
import os
import random
import re
from pathlib import Path

import numpy
import pytest
from damage.harness import FIXTURES, FORMS
from support.depth import SEED, depth, tally
from support.programs import BUILD, SOURCE, built, run


def metadata_seeds():
    """Each fixture, and a short one in which a change more often meets the same key."""
    for form in FORMS:
        text = (FIXTURES / form / "metadata.json").read_bytes()
        yield text
        short = json.loads(text)
        short.update(fields=short["fields"][:1], files=short["files"][:1], values=[])
        short.update(rank_maps=short["rank_maps"][:1], index={"size": 64, "hash": "0" * 16})
        yield json.dumps(short, separators=",:").encode()


def block_seeds():
    chance = random.Random(SEED)
    return [bytes(chance.choices([0, 0, 1, 2, 9, 10, 255], k=300)) for _ in range(50)]


def npy_seeds():
    nested = [(("title", "é"), "<U3"), ("at", [("x", ">f4", (2, 3))]), ("", "V2"), ("t", "M8[ns]")]
    for dtype, shape, version in [("<f8", (2,) * 8, 1), (">c8", (), 2), (nested, (0,), 3)]:
        file = io.BytesIO()
        array = numpy.zeros(shape, dtype, order="F")
        numpy.lib.format.write_array(file, array, version=(version, 0))
        yield file.getvalue().partition(b"\n")[0] + b"\n"


def option_seeds():
    keys = re.findall(r"^\| `([\w.]+)`", (SOURCE / "doc/options.md").read_text(), re.MULTILINE)
    values = ["on", "1h30m", "16M", "100steps", "@5", '"a,b"', "zstd", "global", "4"]
    return [f"{key}={value},\0keep=1".encode() for key in keys for value in values] + [b"u%04d%%"]


# The seeds, and the inputs to try in the quick and in the long run.
FUZZERS = {
    "metadata": (metadata_seeds, 10_000, 300_000),
    "blocks": (block_seeds, 1500, 50_000),
    "npy": (npy_seeds, 30_000, 3_000_000),
    "options": (option_seeds, 30_000, 3_000_000),
}


@pytest.fixture(scope="module", autouse=True)
def fuzzers():
    run("make", "-s", f"-j{os.cpu_count()}", "-C", BUILD, "fuzzers", timeout=600)


@pytest.mark.parametrize("name", FUZZERS)
def test_fuzz(name):
    seeds, quick, long = FUZZERS[name]
    Path("corpus").mkdir()
    for number, seed in enumerate(seeds()):
        Path(f"corpus/{number}").write_bytes(seed)
    runs = depth(quick, long)
    result = run(built(f"tests/fuzz/{name}"), "corpus", f"-runs={runs}", f"-seed={SEED}",
                 "-max_len=12000", "-malloc_limit_mb=256", "-timeout=20",
                 f"-artifact_prefix={Path.cwd()}/", timeout=3600,
                 env={"KILN_OPTIONS": "direct=off"})
    # libFuzzer repeats an input to look for leaks, and may end a little past its count.
    assert int(re.search(r"Done (\d+) runs", result.stderr)[1]) >= runs
    tally(f"fuzzed inputs: {name}", runs)
