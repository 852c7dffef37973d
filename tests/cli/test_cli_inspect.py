"""kiln list, show and verify."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from cli_stores import RAMP, await_stepping, heat, publish, strict_json
from support import damage
from support.programs import AS_ORDINARY_USER, built, environment, kiln, run

HOSTILE = "a\x1b[2J\n\"\\%s\u009b\u202e\udcff é"


def on_terminal(*arguments):
    master, terminal = pty.openpty()
    with subprocess.Popen([built("kiln"), *arguments], stdout=terminal, stderr=terminal,
                          env=environment()) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError), open(master, "rb", buffering=0) as screen:
            while more := screen.read(4096):
                shown += more
    assert process.returncode == 0, shown
    return shown.decode()


def test_list_aligns_its_table_and_adds_up():
    publish("s", steps=(9, 10), time=12.5)
    head, *rows, total, writer = kiln("list", "s").stdout.splitlines()
    assert head.split() == "CHECKPOINT STEP TIME AGE RANKS FIELDS SIZE STATUS".split()
    assert re.fullmatch(r"000002-step-10 +10 +12.5 +\d+s +1 +1 +192 B +ok", rows[1])
    assert {row.index("ok") for row in rows} == {head.index("STATUS")}
    assert total == "2 checkpoints, 384 B"
    assert "closed" in writer
    publish("s")
    assert "RUN" in kiln("list", "s").stdout


def test_list_json_is_exact():
    step, before = 2**53 - 1, int(time.time())
    path = publish("s", steps=(step, step), time=0.1 + 0.2)
    (entry,) = strict_json("list", "s")
    expected = {"name": path.name, "path": str(path), "sequence": 1, "step": step,
                "time": 0.1 + 0.2, "ranks": 1, "bytes": RAMP.nbytes, "status": "ok",
                "block_size": 128 << 10}
    assert {key: entry[key] for key in expected} == expected
    assert before - 1 <= entry["created"] <= time.time()


def test_what_is_broken_hides_nothing_else():
    publish("s", steps=(1, 3))
    damage.truncate("s/000002-step-2/metadata.json")
    damage.truncate("s/000003-step-3/fields/u.bin")
    good, unparsed, short = strict_json("list", "s", status=1)
    assert (good["status"], good["problem"]) == ("ok", None)
    assert short["status"] == "damaged" and "u.bin" in short["problem"]
    assert unparsed.keys() == good.keys() and unparsed["time"] is None
    assert "2 broken" in kiln("list", "nowhere", "s", status=2).stdout
    assert len(strict_json("list", "nowhere", "s", status=2)) == 3
    latest = kiln("list", "--latest", "s")
    assert latest.stdout == "s/000001-step-1\n" and latest.stderr.count("passing over") == 2


def test_max_age_is_a_monitoring_check():
    publish("s")
    os.mkdir("empty")
    kiln("list", "s", "--max-age", "1h")
    time.sleep(1)  # creation times are whole seconds
    assert "the limit is 1ms" in kiln("list", "s", "--max-age", "1ms", status=1).stderr
    assert strict_json("list", "empty") == []
    for check in ["--latest"], ["--max-age", "1h"]:
        assert "no usable checkpoint" in kiln("list", "empty", *check, status=1).stderr


def test_list_follows_the_writer(start):
    job = start(*heat("s"), ranks=1)
    await_stepping("s")
    assert "Writer: live" in kiln("list", "s").stdout
    job.kill()
    assert "the last one died" in kiln("list", "s").stdout


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_utf8_is_read_as_python_reads_it(locale):
    # Valid of each length; then overlong, a surrogate, past U+10FFFF, stray, and cut short.
    name = "é温😀".encode() + b"\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \x80\xc3\xa9 \xe6\xb8"
    result = kiln(name.decode(errors="surrogateescape"), status=2, env={"LC_ALL": locale})
    assert name.decode(errors="backslashreplace") in result.stderr


def test_hostile_names_stay_text():
    name = "\"%n\\ \u202e温度"
    path = publish(HOSTILE, {name: RAMP}, values={"note": "\x1b]0;x\x07\n"})
    for words in (["list", HOSTILE], ["show"], ["verify"], ["diff", HOSTILE], ["mark", "pin"],
                  ["prune"], ["show", "--field", HOSTILE], ["list", "--" + HOSTILE]):
        result = kiln(*words, HOSTILE, status=None)
        assert (result.stdout + result.stderr).replace("\n", "").isprintable(), words
        assert "a\x1b" not in result.stdout and "\n\"\\" not in result.stdout
    shown = strict_json("show", HOSTILE)
    assert shown["path"] == str(path.resolve()).replace("\udcff", "\ufffd")
    assert (shown["fields"][0]["name"], shown["values"][0]["data"]) == (name, "\x1b]0;x\x07\n")
    assert kiln("list", "--latest", HOSTILE).stdout == f"{path}\n"
    assert on_terminal("list", "--latest", HOSTILE).startswith("a\\x1b[2J\\x0a")


def test_wide_characters_keep_the_columns():
    publish("s", {"温度温度": RAMP, "u": RAMP})
    text = kiln("show", "s", env={"LC_ALL": "C.UTF-8"}).stdout
    assert "\n温度温度  float64" in text and "\nu         float64" in text


def test_show_gives_statistics_and_exact_values():
    field = np.asfortranarray([[1.5, np.nan, -2], [np.inf, 0, 7]], "f4")
    publish("s", {"u": field}, lists={"ids": np.arange(5)}, values={
        "big": np.uint64(2**64 - 1), "small": np.int64(-2**63), "flag": True, "z": 1 - 2j,
        "half": np.float16([0.5, 2**-24]), "odd": np.array([-0.0, np.nan, -np.inf, 5e-324]),
        "single": np.float32(0.1), "long": np.arange(100)})
    shown = strict_json("show", "s")
    ids, u = shown["fields"]
    assert (ids["kind"], ids["shape"]) == ("list", [5])
    assert [u[key] for key in "dtype shape order minimum maximum non_finite".split()] == [
        "float32", [2, 3], "F", -2, 7, 2]
    values = {value["name"]: value["data"] for value in shown["values"]}
    assert values == {
        "big": [2**64 - 1], "small": [-2**63], "flag": [True], "z": [[1, -2]],
        "half": [0.5, 2**-24], "odd": [0, "NaN", "-Infinity", 5e-324],
        "single": [float(np.float32(0.1))], "long": list(range(100))}
    assert np.signbit(values["odd"][0])
    text = kiln("show", "s").stdout
    for part in "18446744073709551615", "-9223372036854775808", " 1-2i", " 0.1\n", "6, 7, ...":
        assert part in text
    assert "98, 99" in kiln("show", "s", "--full").stdout
    assert "it has ids, u" in kiln("show", "s", "--field", "v", status=2).stderr


def test_lossy_and_compressed_checkpoints_say_so():
    wave = np.sin(np.arange(8000) / 99)
    publish("s", {"a": wave, "b": wave}, lossy={"a": "16", "b": "~0.001"}, options="compress=zstd")
    assert "ok (sharded, compressed, lossy)" in kiln("list", "s").stdout
    text = kiln("show", "s").stdout
    assert "lossy: 16-bit, stored in" in text and "lossy: within 0.001" in text
    assert [(field["lossy"], field["error_bound"]) for field in strict_json("show", "s")["fields"]
            ] == [("16bit", None), ("bound", 0.001)]
    kiln("verify", "s")


def test_the_files_named_for_a_box_are_those_of_its_ranks():
    run(*heat("s", 1, "layout=sharded,files_per_node=4"), ranks=4)
    (source,) = Path("s").glob("0*")
    boxes = strict_json("show", "s")["rank_maps"][0]["boxes"]
    assert [box["rank"] for box in boxes] == [0, 1, 2, 3]
    assert sum(np.prod(box["count"]) for box in boxes) == 12**3

    def needs(box, path="s"):
        return kiln("show", path, "--field", "u", "--box", box, "--files").stdout.split()

    corners = [needs(",".join(map(str, box["start"]))) for box in boxes]
    assert all(len(files) == 3 for files in corners)
    assert sorted(set().union(*corners)) == needs(":,:,:") and len(needs(":,:,:")) == 6
    assert needs(" [ -1, -2: , 11:12 ]\r") == corners[3]

    shutil.copytree(source, "copy", ignore=lambda _, names: [
        name for name in names if name.endswith(".bin") and f"shards/{name}" not in corners[0]])
    files = strict_json("show", "copy", "--box", ":,:,:")["files"]
    assert [file["file"] for file in files if file["present"]] == corners[0]
    assert len(strict_json("verify", "copy", status=1)[0]["damage"]) == 3


@pytest.mark.parametrize("box, message", [
    ("0,0", "has 2 dimensions"), (":,:,:,:", "has 4 dimensions"), ("4,:,:", "leaves the field"),
    (":,0:4,:", "part 2 of the box ':,0:4,:' leaves"), ("-5,0,0", "leaves the field"),
    ("2:2,:,:", "is empty"), ("0:4:2,:,:", "START:END"), (",,", "START:END"),
    ("9223372036854775807,0,0", "leaves the field"),
])
def test_bad_boxes(box, message):
    publish("s")
    error = kiln("show", "s", "--box", box, status=2).stderr
    assert message in error and "4x3x2" in error


@pytest.mark.parametrize("options", ["", "layout=sharded", "compress=zstd"])
def test_verify_names_each_damaged_file_and_field(options):
    publish("s", steps=(1, 3), options=options)
    assert kiln("verify", "s").stderr == ""
    (data,) = Path("s/000001-step-1").glob("*/*.bin")
    damage.flip(data, 20)
    damage.flip("s/000002-step-2/blocks.idx")
    results = strict_json("verify", "s", status=1)
    assert [result["status"] for result in results] == ["damaged", "damaged", "ok"]
    assert [(found["file"], found["field"]) for result in results for found in result["damage"]
            ] == [(f"{data.parent.name}/{data.name}", "u"), ("blocks.idx", None)]
    text = kiln("verify", "s", status=1).stdout
    assert "field 'u'" in text and text.count(data.name) == 1 and "2 damaged" in text
    kiln("verify", "s", "--latest")
    kiln("verify", "s", "--step", "1", status=1)
    assert "step 9" in kiln("verify", "s", "--step", "9", status=2).stderr


def test_verify_tells_no_permission_from_damage():
    (publish("s") / "fields/u.bin").chmod(0)
    assert "unreadable" in kiln("verify", "s", status=2, prefix=AS_ORDINARY_USER).stdout


def test_a_progress_bar_is_drawn_and_erased_on_a_terminal():
    publish("s", {"u": np.arange(2.0**20)})
    shown = on_terminal("verify", "s")
    assert re.search(r"\r *\d+% \[#* *\] .* of 8.00 MiB *\r +\rs/000001-step-1: ok\r\n", shown)
