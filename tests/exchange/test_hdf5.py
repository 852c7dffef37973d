"""HDF5 files, against h5py."""

from pathlib import Path

import h5py
import numpy
import pytest
from exchange_support import (ALIGNED, NESTED, NUMBERS, PACKED, RECORDS, assert_same, described,
                              latest, make_store, needs, refused, sample)
from support import damage
from support.programs import built, kiln, run

pytestmark = needs("HDF5")


def test_h5py_reads_every_dtype():
    dtypes = [*NUMBERS, "S7", "<U3", "<M8[ns]", PACKED, ALIGNED]
    arrays = {f"a{number}": sample(dtype) for number, dtype in enumerate(dtypes)}
    kiln("export", make_store(arrays), "-o", "out.h5")
    with h5py.File("out.h5") as file:
        for name, array in arrays.items():
            assert file[name].dtype == array.dtype
            if array.dtype.names:
                for member in array.dtype.names:
                    assert_same(file[name][()][member], array[member])
            else:
                assert_same(file[name][()], array)


def test_coordinates_time_and_values():
    array = sample(order="F")
    make_store({"u": array, "dt": numpy.float32(0.1)}, "--step", "7", "--time", "0.3",
               "--origin", "-1,0,2", "--spacing", "0.1,0.5,4")
    kiln("export", "store", "--box", "2:5,:,3", "-o", "out.h5")
    with h5py.File("out.h5") as file:
        assert dict(file.attrs) == {"step": 7, "time": 0.3, "dt": numpy.float32(0.1)}
        assert_same(file["u"], array[2:5, :, 3].T)
        assert [dimension.label for dimension in file["u"].dims] == ["y", "x"]
        assert list(file["u"].dims[1][0]) == pytest.approx([-0.8, -0.7, -0.6])
        assert [file["u"].attrs[key] for key in ("order", "box", "z")] == ["F", "2:5,:,3", 14]


def test_fields_share_the_scales_that_they_agree_on():
    shapes = {"a": (2, 3), "b": (2, 4), "c": (5, 3), "x_2": (3,)}
    make_store({name: sample(shape=shape) for name, shape in shapes.items()})
    kiln("export", "store", "-o", "out.h5")
    with h5py.File("out.h5", "r+") as file:
        assert {name: [axis[0].name for axis in file[name].dims] for name in shapes} == {
            "a": ["/y", "/x"], "b": ["/y", "/x_3"], "c": ["/y_2", "/x"], "x_2": ["/x"]}
        # These calls of HDF5 need each scale's own list of its users.
        for name in shapes:
            for number, axis in enumerate(file[name].dims):
                assert h5py.h5ds.is_attached(file[name].id, axis[0].id, number)
        file["c"].dims[1].detach_scale(file["x"])
        file["b"].dims[1].attach_scale(file["x"])
        assert [file[user].name for user, _ in file["x"].attrs["REFERENCE_LIST"]] == [
            "/a", "/x_2", "/b"]


def test_foreign_file():
    packed = sample(PACKED, (9,))
    with h5py.File("in.data", "w") as file:
        file.create_dataset("flow/u", data=sample(">f4"), chunks=(2, 2, 3), compression="gzip")
        file["z"], file["flags"], file["particles"] = sample(">c16"), sample("?"), packed
        file["nested"] = sample([("a", ">i2"), ("b", [("c", "<f4", (2,))])])
        file.create_dataset("kind", data=[2, 1], dtype=h5py.enum_dtype({"a": 1, "b": 2}, ">i2"))
        file["depth"], file["x"] = [1.0, 2, 4, 8, 16], numpy.float32(0.1) * numpy.arange(4, 8)
        for axis, name in ((1, "depth"), (2, "x")):
            file[name].make_scale()
            file["flow/u"].dims[axis].attach_scale(file[name])
        file["Time"], file["solver"] = 2.5, "cg é"
        file.attrs.update(step=40, gravity=[0, 0, -9.8], code=numpy.bytes_("fixed"))
        file.attrs.update({"a/b": 1, "latin": numpy.bytes_(b"\xe9")})
        file["names"] = ["of", "any length"]
        file["elsewhere"], file["alias"] = h5py.ExternalLink("o.h5", "/u"), h5py.SoftLink("/z")

    warnings = kiln("import", "in.data", "-o", "store").stderr
    assert all(f"'{name}'" in warnings for name in ("names", "elsewhere", "a/b", "latin"))
    checkpoint = latest()
    assert set(checkpoint.fields) == {
        "flow.u", "z", "flags", "particles", "nested", "kind", "depth"}
    for name, array in {"flow.u": sample("f4"), "z": sample("c16"), "flags": sample("?"),
                        "particles": packed, "kind": numpy.int16([2, 1])}.items():
        assert_same(checkpoint.fields[name], array)
    assert described(checkpoint, "particles")["record_type"] == repr(PACKED.descr)
    assert described(checkpoint, "nested")["record_type"] == (
        "[('a', '>i2'), ('b', [('c', '<f4', (2,))])]")
    assert described(checkpoint, "flow.u")["origin"] == pytest.approx([0, 0, 0.4])
    assert described(checkpoint, "flow.u")["spacing"] == pytest.approx([1, 1, 0.1])
    assert (checkpoint.metadata["step"], checkpoint.metadata["time"]) == (40, 2.5)
    assert (checkpoint.values["solver"], checkpoint.values["code"]) == ("cg é", "fixed")
    assert list(checkpoint.values["gravity"]) == [0, 0, -9.8]

    kiln("import", "in.data", "-o", "store", "--field", "/flow/u", "--order", "F")
    assert list(latest().fields) == ["flow.u"]
    assert_same(latest().fields["flow.u"], sample("f4").T)
    refused("import", "in.data", "-o", "store", "--field", "names", saying="vary in length")


def test_chunks_across_slabs():
    array = sample("f8", (23, 150, 130))
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=array, chunks=(4, 64, 64))
    kiln("import", "in.h5", "-o", "store", "--slab", "1")
    assert_same(latest().fields["u"], array)


def test_bad_files_are_refused():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=sample(shape=(100, 100)), fletcher32=True)
    damage.flip("in.h5")
    refused("import", "in.h5", "-o", "store", saying="'u' in in.h5|checksum")
    assert not list(Path().glob("store/[0-9]*"))
    damage.truncate("in.h5")
    refused("import", "in.h5", "-o", "store", saying="in.h5|truncated")
    Path("in.h5").write_text("no such thing")
    refused("import", "in.h5", "-o", "store", saying="in.h5|signature")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", (2 ** 31,) * 2, "f8", chunks=(8, 8))
    refused("import", "in.h5", "-o", "store", saying="absurd")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", (2 ** 29,) * 2, "f8", chunks=(8, 8))
    refused("import", "in.h5", "-o", "store", saying="2.31e+18 bytes|whole disk")


@pytest.mark.parametrize("extension", ["h5", pytest.param("nc", marks=needs("NETCDF"))])
class TestThereAndBack:
    def check(self, extension):
        kiln("export", "store", "-o", f"out.{extension}", "--slab", "1")
        assert kiln("import", f"out.{extension}", "-o", "again").stderr == ""
        before, after = latest(), latest("again")
        for key in ("step", "time", "values"):
            assert after.metadata[key] == before.metadata[key]
        assert set(after.fields) == set(before.fields)
        for name, array in before.fields.items():
            widened = extension == "nc" and array.dtype == "f2"
            assert_same(after.fields[name], array.astype("f4") if widened else array)
            old, new = described(before, name), described(after, name)
            for key in ("order", "origin", "spacing", "record_type"):
                assert new.get(key) == old.get(key, new.get(key))

    def test_halves_of_several_slabs_and_of_one_cell(self, extension):
        halves = sample("f2", (3, 401, 701))
        make_store({"u": halves})
        self.check(extension)
        kiln("export", "store", "--box", "2,400,7", "-o", f"cell.{extension}")
        with h5py.File(f"cell.{extension}") as file:
            assert file["u"][()] == halves[2, 400, 7]

    def test_every_dtype(self, extension):
        dtypes = [*NUMBERS, *RECORDS, NESTED, "S1"]
        arrays = {f"a{i}": sample(dtype, order="CF"[i % 2]) for i, dtype in enumerate(dtypes)}
        arrays |= {"x": sample(shape=(7, 1, 2)), "big": sample("f2", (3, 500, 500))}
        arrays |= {f"v{i}": sample(dtype, ()) for i, dtype in enumerate(NUMBERS) if dtype != "f2"}
        make_store(arrays, "--origin", "1e9,0,-0.7", "--spacing", "0.001,-3,0.1", "--time", "0.3")
        self.check(extension)

    def test_what_a_program_saved(self, extension):
        run(built("tests/mpi/specimen"), "save", "store", ranks=3)
        self.check(extension)

    def test_values_named_step_and_time(self, extension):
        make_store({"u": sample(), "a": 1, "b": 2.5}, "--rename", "a=step", "--rename", "b=time",
                   "--step", "8", "--time", "9")
        assert set(latest().values) == {"step", "time"}
        self.check(extension)


@pytest.mark.parametrize("kind", ["numbers", "text", "too-long", "too-short"])
def test_a_malformed_list_of_scales_is_ignored(kind):
    with h5py.File("in.h5", "w") as file:
        file["u"], file["x"] = sample(shape=(4, 4)), numpy.arange(4.0) + 7
        file["x"].make_scale()
        lists = numpy.empty(40 if kind == "too-long" else 1, h5py.vlen_dtype(h5py.ref_dtype))
        for place in range(len(lists)):
            lists[place] = numpy.array([file["x"].ref], h5py.ref_dtype)
        file["u"].attrs["DIMENSION_LIST"] = {"numbers": [1, 2], "text": ["x", "x"]}.get(kind, lists)
    kiln("import", "in.h5", "-o", "store")
    assert_same(latest().fields["u"], sample(shape=(4, 4)))
    assert described(latest(), "u")["origin"] == [0, 0]
