"""doc/format.md against the library, both ways: a second reader, and edits that Kiln must read."""

import json
import re
import shutil
from pathlib import Path

import format_reader
import numpy
import pytest
from damage import forge
import xxhash
from format_reader import ENTRY, Checkpoint
from support.programs import SOURCE, built, run

LATEST = Path("run.ckpt/000002-step-2")
VERSION_ERROR = -5
KINDS = {
    "global": {},
    "sharded": {"KILN_OPTIONS": "layout=sharded,files_per_node=2"},
    "zstd": {"KILN_OPTIONS": "compress=zstd"},
    "lossy": {"SPECIMEN_LOSSY": "1"},
}


def specimen(action, **options):
    return run(built("tests/mpi/specimen"), action, "run.ckpt", **options)


def dumps():
    return {path.stem: path.read_bytes() for path in Path().glob("*.raw")}


def restore():
    """The status, the step and what was restored."""
    result = specimen("restore")
    return (*map(int, result.stdout.split()), dumps()), result.stderr


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    made = {kind: tmp_path_factory.mktemp(kind) for kind in KINDS}
    for kind, directory in made.items():
        specimen("save", ranks=4, cwd=directory, env=KINDS[kind])
    return made


@pytest.fixture
def expected(stores, request):
    """Copies a store here, by default the global one, and gives the bytes that were saved."""
    shutil.copytree(stores[getattr(request, "param", "global")] / "run.ckpt", "run.ckpt")
    specimen("expect")
    return dumps()


def load():
    return json.loads((LATEST / "metadata.json").read_text("utf-8"))


def store(metadata, seal=True):
    if seal:
        metadata["checksum"] = format_reader.checksum(metadata)
    (LATEST / "metadata.json").write_text(json.dumps(metadata))


@pytest.mark.parametrize("expected", ["global", "sharded", "zstd"], indirect=True)
def test_the_second_reader_gets_the_saved_bits(expected):
    checkpoint = Checkpoint(LATEST)
    assert checkpoint.fields.pop("list").tolist() == [[rank] * 2 for rank in (1, 2, 2, 3, 3, 3)]
    found = {name: array.tobytes("A") for name, array in checkpoint.fields.items()}
    values = checkpoint.values
    found["values"] = b"".join(values[name].tobytes() for name in ("reals", "integers", "pair"))
    found["values"] += values["method"].encode().ljust(16, b"\0")
    assert found == expected


@pytest.mark.parametrize("expected", ["lossy"], indirect=True)
def test_the_second_reader_gets_the_same_lossy_cells_as_kiln(expected):
    checkpoint = Checkpoint(LATEST)
    (_, _, restored), _ = restore()
    for name, bound in ("wave", 1e-4), ("cloud", 90 / 65533):
        array = checkpoint.fields[name]
        assert expected[name] != array.tobytes() == restored[name]
        saved = numpy.frombuffer(expected[name], array.dtype)
        numpy.testing.assert_allclose(array.ravel(), saved, rtol=0, atol=bound)


def test_the_specimens_use_every_codec_and_only_documented_keys(stores):
    checkpoints = [Checkpoint(directory / LATEST) for directory in stores.values()]
    assert {entry[4] for checkpoint in checkpoints for entry in checkpoint.entries} == {0, 1, 2, 3}
    documented = set(re.findall(r'[`"](\w+)(?=[`"])', (SOURCE / "doc/format.md").read_text()))
    for checkpoint in checkpoints:
        assert set(re.findall(r'"(\w+)": ', json.dumps(checkpoint.metadata))) <= documented


def test_a_field_file_is_a_plain_array(expected):
    array = numpy.fromfile(LATEST / "fields/wave.bin", "f8").reshape(90, 1000)
    assert array[3, 50] == pytest.approx(3 * numpy.sin(1))
    assert array.tobytes() == expected["wave"]


def test_reformatting_is_not_damage(expected):
    text = json.dumps(load(), indent=7, sort_keys=True).replace("\n", "\r\n")
    (LATEST / "metadata.json").write_bytes(text.encode("utf-8-sig"))
    assert restore()[0] == (0, 2, expected)


def test_unknown_keys_are_ignored_but_checked(expected):
    metadata = load()
    metadata["tier"] = metadata["fields"][0]["tier"] = {"nested": [None, True, 1.5]}
    store(metadata)
    assert restore()[0] == (0, 2, expected)
    metadata["tier"]["nested"][2] = 2.5
    store(metadata, seal=False)
    assert restore()[0] == (0, 1, expected)


@pytest.mark.parametrize("key, newer", [("version", 2), ("features", ["incremental"])])
def test_a_newer_format_is_an_error_but_a_changed_digit_is_damage(expected, key, newer):
    store({**load(), key: newer}, seal=False)
    assert restore()[0] == (0, 1, expected)
    store(load())
    (status, _, _), message = restore()
    assert status == VERSION_ERROR
    assert re.search("version 2|incremental", message)


def with_boxes(change):
    def edit(metadata):
        rank_map = metadata["rank_maps"][0]
        rank_map["boxes"] = forge.box_list(change(format_reader.boxes_of(rank_map)))

    return edit


BROKEN_RULES = {
    "a box out of bounds": with_boxes(lambda boxes: [[0, 10**6, *boxes[0][2:]], *boxes[1:]]),
    "a gap": with_boxes(lambda boxes: boxes[:-1]),
    "an overlap": with_boxes(lambda boxes: boxes + boxes[-1:]),
    "a rank too high": lambda m: m.update(ranks=2),
    "no such rank map": lambda m: m["fields"][0].update(rank_map=99),
    "an overflowing shape": lambda m: m["fields"][0].update(shape=[2**40, 2**40]),
    "unsorted fields": lambda m: m["fields"].reverse(),
    "a file elsewhere": lambda m: m["files"][0].update(name="../000001-step-1/fields/bytes.bin"),
    "a wrong file size": lambda m: m["files"][0].update(size=1),
    "another block size": lambda m: m.update(block_size=4096),
    "a missing key": lambda m: m.pop("layout"),
    "another step than its name": lambda m: m.update(step=3),
}


@pytest.mark.parametrize("rule", BROKEN_RULES)
def test_a_valid_checksum_does_not_excuse_a_broken_rule(expected, rule):
    metadata = load()
    BROKEN_RULES[rule](metadata)
    store(metadata)
    outcome, message = restore()
    assert outcome == (0, 1, expected)
    assert LATEST.name in message


@pytest.mark.parametrize("expected", ["global", "sharded"], indirect=True)
def test_a_checkpoint_from_a_machine_of_the_other_byte_order(expected):
    checkpoint = Checkpoint(LATEST)
    metadata = checkpoint.metadata
    files = [bytearray((LATEST / file["name"]).read_bytes()) for file in metadata["files"]]
    entries, index = iter(checkpoint.entries), b""
    for field in metadata["fields"]:
        field["byte_order"] = {"little": "big", "big": "little"}[field["byte_order"]]
        dtype = format_reader.dtype_of(field)
        left = format_reader.with_defaults(field)["stored_bytes"]
        while left:
            offset, _, length, file, *rest = next(entries)
            place = slice(offset, offset + length)
            if field["dtype"] != "record":
                files[file][place] = numpy.frombuffer(files[file][place], dtype).byteswap().data
            digest = xxhash.xxh3_64_intdigest(files[file][place])
            index += ENTRY.pack(offset, digest, length, file, *rest)
            left -= length
    for file, data in zip(metadata["files"], files):
        (LATEST / file["name"]).write_bytes(data)
    (LATEST / "blocks.idx").write_bytes(index)
    metadata["index"]["hash"] = format_reader.index_hash(index)
    store(metadata)
    assert restore()[0] == (0, 2, expected)
