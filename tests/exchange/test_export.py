"""kiln export: boxes, .npy and .bin, and what every format promises of its output."""

import json
import os
import signal
import stat
from pathlib import Path

import numpy
import pytest
import xxhash
from exchange_support import (NESTED, assert_same, cli_stores, format_reader, latest, latest_path,
                              make_store, needs, refused, sample)
from support import damage
from support.programs import built, bytes_read, kiln, kiln_json, run, wait_until

COPIES = ["npy", "bin", pytest.param("h5", marks=needs("HDF5")),
          pytest.param("nc", marks=needs("NETCDF"))]


@pytest.mark.parametrize("order", "CF")
def test_boxes_mean_what_they_do_in_numpy(order):
    array = sample("c8", order=order)
    make_store({"u": array})
    boxes = {
        ":,:,:": numpy.s_[:, :, :], "1:4,:,2": numpy.s_[1:4, :, 2], "1,2,3": numpy.s_[1, 2, 3],
        "[-1, 2:3, :-1]": numpy.s_[-1, 2:3, :-1],
    }
    for text, box in boxes.items():
        kiln("export", "store", "--box", text, "--force", "-o", "new/er/u.NPY")
        assert_same(numpy.load("new/er/u.NPY"), array[box])
        result = kiln_json("export", "store", "--box", text, "--force", "-o", "u.bin")
        assert Path("u.bin").read_bytes() == array[box].tobytes(order)
        assert result["fields"][0]["shape"] == list(array[box].shape)


def test_records_keep_their_description():
    make_store({"u": sample(NESTED)})
    kiln("export", "store", "-o", "out.npy")
    assert numpy.load("out.npy").dtype == NESTED
    assert_same(numpy.load("out.npy"), sample(NESTED))


def test_compressed_shards_of_several_ranks():
    run(built("tests/mpi/specimen"), "save", "store", ranks=3,
        env={"KILN_OPTIONS": "compress=zstd"})
    for name, array in latest().fields.items():
        kiln("export", "store", "--field", name, "--force", "-o", "out.npy")
        assert_same(numpy.load("out.npy"), array)


def test_big_endian_checkpoint():
    array = sample("c16", order="F")
    path = latest_path(make_store({"u": array}))
    data = array.astype(">c16").tobytes("F")
    index = format_reader.ENTRY.pack(0, xxhash.xxh3_64_intdigest(data), len(data), 0, 0, 0)
    metadata = latest().metadata
    metadata["fields"][0]["byte_order"] = "big"
    metadata["index"]["hash"] = xxhash.xxh3_64_hexdigest(index)
    metadata["checksum"] = format_reader.checksum(metadata)
    (path / "fields/u.bin").write_bytes(data)
    (path / "blocks.idx").write_bytes(index)
    (path / "metadata.json").write_text(json.dumps(metadata))

    run(built("tests/exchange/relay"), "restart", "store", "u", ranks=3)
    assert_same(numpy.load("out/u.npy"), array)
    kiln("export", "store", "-o", "again.npy")
    assert_same(numpy.load("again.npy"), array)
    kiln("export", "store", "-o", "u.xdmf")
    assert 'Endian="Big"' in Path("u.xdmf").read_text()


def test_step_picks_the_checkpoint():
    for step in (1, 2):
        make_store({"u": sample(seed=step)}, "--step", str(step))
    kiln("export", "store", "--step", "1", "-o", "out.npy")
    assert_same(numpy.load("out.npy"), sample(seed=1))


@pytest.mark.parametrize("extension", [*COPIES, "xdmf"])
def test_only_force_replaces_a_file(extension):
    make_store({"u": sample()})
    out = Path(f"out.{extension}")
    out.write_text("precious")
    refused("export", "store", "-o", out, saying="exists|--force")
    assert out.read_text() == "precious"
    kiln("export", "store", "-o", out, "--force")
    assert out.read_bytes() != b"precious"
    assert stat.S_IMODE(out.stat().st_mode) == stat.S_IMODE(os.stat("u.npy").st_mode)


@pytest.mark.parametrize("extension", COPIES)
def test_damage_is_not_exported(extension):
    damage.flip(latest_path(make_store({"u": sample()})) / "fields/u.bin")
    out = Path(f"out.{extension}")
    out.write_text("precious")
    refused("export", "store", "-o", out, "--force", saying="u.bin|checksum")
    assert out.read_text() == "precious"


@pytest.mark.parametrize("extension", COPIES)
def test_full_disk_leaves_nothing(extension, small_disk):
    disk = small_disk("1M")
    make_store({"u": sample(shape=(500, 500))})
    refused("export", "store", "-o", disk.path / f"out.{extension}", prefix=disk.prefix,
            saying=f"out.{extension}: No space")
    assert not list(disk.outside.iterdir())


@pytest.mark.parametrize("extension", COPIES[-2:])
@pytest.mark.parametrize("size", ["4K", "32K", "64K", "96K"])
def test_disk_that_fills_with_metadata(extension, size, small_disk):
    disk = small_disk(size)
    make_store({f"u{number}": sample(shape=(2, 2)) for number in range(200)},
               env={"KILN_OPTIONS": "layout=sharded"})
    refused("export", "store", "-o", disk.path / f"out.{extension}", prefix=disk.prefix,
            saying=f"out.{extension}|No space")
    assert not list(disk.outside.iterdir())


def test_interrupt_leaves_nothing(start):
    make_store({"u": numpy.zeros(64 << 20, "u1")})
    Path("out").mkdir()
    job = start(built("kiln"), "export", "store", "--slab", "1", "-o", "out/u.npy")
    wait_until(lambda: os.listdir("out"), "the draft")
    os.kill(job.pid, signal.SIGTERM)
    status = job.wait(None).returncode
    assert (status, os.listdir("out")) in [(-signal.SIGTERM, []), (0, ["u.npy"])]


@pytest.mark.parametrize("arguments, words", [
    (["-o", "out.npy"], "one field|u, v"),
    (["-o", "out.csv"], "out.csv|.npy"),
    ([], "-o"),
    (["-o", "out.npy", "--field", "w"], "'w'|u, v"),
    (["-o", "out.npy", "--field", "u", "--box", "0:7,:,:"], "leaves the field"),
    (["-o", "out.xdmf", "--box", ":,:,0"], "--box"),
    (["-o", "u.npy/out.npy", "--field", "u"], "Not a directory"),
])
def test_mistake_is_named(arguments, words):
    make_store({"u": sample(), "v": sample()})
    refused("export", "store", *arguments, saying=words)


def test_only_the_converter_loads_the_libraries():
    for program in (".libs/libkiln.so", ".libs/kiln"):
        linked = run("ldd", built(program)).stdout
        assert "libc.so" in linked
        assert not any(name in linked for name in ("hdf5", "netcdf", "png"))


@pytest.mark.parametrize("extension", COPIES)
def test_only_their_formats_wait_for_the_libraries(extension):
    make_store({"u": sample()})
    header = ["--shape", "6,5,4", "--dtype", "float64", "--order", "C"] * (extension == "bin")
    for words in (["export", "store", "-o", f"out.{extension}"],
                  ["import", f"out.{extension}", "-o", "back", *header]):
        loaded = kiln(*words, env={"LD_DEBUG": "files"}).stderr
        assert ("libhdf5" in loaded) == (extension in ("h5", "nc"))


@pytest.mark.parametrize("extension", COPIES)
@pytest.mark.parametrize("slab", [8, 32])
def test_a_layer_of_small_boxes_is_read_once_if_it_fits_in_two_slabs(extension, slab):
    cells = sample(shape=(61, 200, 190))
    fields = {"u": cells} if extension in ("npy", "bin") else {"t": cells[:9], "u": cells,
                                                               "v": cells[9:]}
    cli_stores.publish("store", fields, boxes={"u": cli_stores.grid(cells.shape, (2, 8, 8))},
                       options="layout=sharded")
    read = bytes_read("export", "store", "--slab", slab, "-o", f"out.{extension}")
    assert 1 < read / sum(each.nbytes for each in fields.values()) < 1.15
    header = ["--shape", "61,200,190", "--dtype", "float64", "--order", "C"] * (extension == "bin")
    kiln("import", f"out.{extension}", "-o", "back", *header)
    for name, each in fields.items():
        assert_same(latest("back").fields[name if len(fields) > 1 else "out"], each)
