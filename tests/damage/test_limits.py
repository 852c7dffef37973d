"""Input past a limit of doc/format.md is refused, and input at the limit is read. With -s, each
test prints the time and memory that this took."""

import os
import shutil
from pathlib import Path

import pytest
from damage import forge
from damage.harness import DAMAGED, FIXTURES, FOREIGN
from mpi.format_reader import Checkpoint
from support.depth import depth, long_only
from support.programs import built, run

MIB = 2**20
COPY = Path("copy")
METADATA = COPY / "metadata.json"


@pytest.fixture
def metadata():
    shutil.copytree(FIXTURES / "sharded", COPY, copy_function=shutil.copyfile)
    return Checkpoint(COPY).metadata


@pytest.fixture
def answer(request):
    def verify(status):
        result = run("time", "--output=cost", "--format=%U + %S s, %M KiB",
                     built("tests/damage/tool"), "verify", COPY, status=status)
        cost = Path("cost").read_text().splitlines()[-1]
        print(f"\n{request.node.name}: {METADATA.stat().st_size} bytes, {cost}")
        return result.stderr

    return verify


def add_key(text):
    """Leaves the checksum wrong, so only what the parser refuses is refused before that."""
    METADATA.write_text(METADATA.read_text().replace("{", f'{{"more":{text},', 1))


@pytest.mark.parametrize("size", [64 * MIB + 1, 2**40])
def test_metadata_past_64_mib(metadata, answer, size):
    os.truncate(METADATA, size)
    assert "past the limit of 64.0 MiB" in answer(DAMAGED)


def test_metadata_of_64_mib(metadata, answer):
    METADATA.write_bytes(METADATA.read_bytes().ljust(64 * MIB))
    answer(0)


@pytest.mark.parametrize("opening, levels", [("[", 1000), ("[", 60 * MIB), ('{"":', 15 * MIB)])
def test_nesting_past_1000_levels(metadata, answer, opening, levels):
    add_key(opening * levels + "]" * min(levels, 1000))
    assert "deeper than 1000" in answer(DAMAGED)


def test_nesting_past_1000_levels_after_much_else(metadata, answer):
    add_key("[" + "0," * depth(MIB, 31 * MIB) + "[" * 1000 + "]" * 1001)
    assert "deeper than 1000" in answer(DAMAGED)


def test_nesting_of_1000_levels(metadata, answer):
    add_key("[" * 999 + "]" * 999)
    assert "content was altered" in answer(DAMAGED)


@long_only
def test_the_densest_text_below_the_limit(metadata, answer):
    add_key("[" + "0," * 31 * MIB + "0]")
    assert "content was altered" in answer(DAMAGED)


def test_another_programs_metadata(metadata, answer):
    METADATA.write_text("[" + '{"name": "sample", "at": [1.5, 2.5]},' * depth(1000, MIB) + "0]")
    assert "does not describe a Kiln checkpoint" in answer(FOREIGN)


@pytest.mark.parametrize("dtype, largest, extra", [("float64", [0] * 8192, [0]),
                                                   ("text", "x" * 65536, "x")],
                         ids=["numbers", "text"])
def test_a_value_of_64_kib(metadata, answer, dtype, largest, extra):
    for data, status in (largest, 0), (largest + extra, DAMAGED):
        forge.write_metadata(COPY, {**metadata, "values": [dict(name="v", dtype=dtype, data=data)]})
        message = answer(status)
    assert "limit of 65536" in message


def one_field(metadata, boxes, **changes):
    """Makes `particles` the only field, written by one rank from these boxes."""
    field = next(field for field in metadata["fields"] if field["name"] == "particles")
    field.update(kind="field", rank_map=0, **changes)
    rank_map = dict(ndim=len(field["shape"]), boxes=forge.box_list([0, *box] for box in boxes))
    metadata.update(fields=[field], rank_maps=[rank_map])
    return field


@pytest.mark.parametrize("shape, changes, cause", [
    ([1], {"record_size": 2**30 + 1}, "record_size"),
    ([1], {"record_type": "x" * 10001}, "record_type"),
    ([1], {"name": "x" * 129}, "128 bytes"),
    ([1] * 9, {}, "ndim"),
    ([2**53], {}, "9007199254740991"),
    ([2**52, 2**52], {}, "shape"),
    ([2**31 + 1], {"record_size": 2**17}, "index"),
])
def test_a_field_past_the_limits(metadata, answer, shape, changes, cause):
    one_field(metadata, [[0] * len(shape) + shape], shape=shape, **changes)
    forge.write_metadata(COPY, metadata)
    assert cause in answer(DAMAGED)


def test_more_pieces_than_an_index_can_list(metadata, answer):
    boxes, fields = 2**17, 2**14 + 1
    field = one_field(metadata, [[n, 1] for n in range(boxes)], shape=[boxes])
    metadata["fields"] = [{**field, "name": f"{n:06}", "record_size": 1 + n} for n in range(fields)]
    metadata["index"]["size"] = 32 * 2**31
    forge.write_metadata(COPY, metadata)
    assert "index" in answer(DAMAGED)


def test_a_huge_index_that_is_not_there(metadata, answer):
    one_field(metadata, [[0, 2**31]], shape=[2**31], record_size=2**17)
    metadata["index"]["size"] = 32 * 2**31
    forge.write_metadata(COPY, metadata)
    assert "blocks.idx is truncated" in answer(DAMAGED)


@pytest.mark.parametrize("boxes, cause", [
    ("0 0 9, 0 9", "3 numbers"), ("," * MIB, "3 numbers"), ("0 0 15      ,", "box 1"),
    ("0 0 15 1", "box 0"), ("0 0 15.0", "box 0"), ("0 -0 15", "box 0"), ("0 0 15, 0 0 0", "box 1"),
    ("0 0 18446744073709551631", "box 0"), ("1 0 9, 0 9 6", "from 1 to 2"), ("3 0 15", "rank"),
], ids=range(10))
def test_a_malformed_list_of_boxes(metadata, answer, boxes, cause):
    one_field(metadata, [])
    metadata["rank_maps"][0]["boxes"] = boxes
    forge.write_metadata(COPY, metadata)
    assert cause in answer(DAMAGED)


def cubes(side):
    return [side] * 3, [[n // side**2, n // side % side, n % side, 1, 1, 1] for n in range(side**3)]


def nested_corners(count):
    """Long boxes that cross every split of a search tree."""
    rows = [[n, n, 1, count - n] for n in range(count)]
    return [count, count], rows + [[n + 1, n, count - n - 1, 1] for n in range(count - 1)]


def woven_rods(side):
    """Rods in three directions, with the cells between them left out."""
    rods = [[0, 2 * a, 2 * b, 2 * side, 1, 1] for a in range(side) for b in range(side)]
    rods += [[2 * a, 0, 2 * b + 1, 1, 2 * side, 1] for a in range(side) for b in range(side)]
    rods += [[2 * a + 1, 2 * b + 1, 0, 1, 1, 2 * side] for a in range(side) for b in range(side)]
    return [2 * side] * 3, rods


@long_only
@pytest.mark.parametrize("tiling, size, cause", [
    (cubes, 100, "index"), (nested_corners, 50000, "index"), (woven_rods, 200, "gap"),
])
def test_large_rank_maps(metadata, answer, tiling, size, cause):
    shape, boxes = tiling(size)
    one_field(metadata, boxes, shape=shape)
    forge.write_metadata(COPY, metadata)
    assert cause in answer(DAMAGED)
