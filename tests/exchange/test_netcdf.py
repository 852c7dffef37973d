"""netCDF files, against netCDF4-python, ncdump and ncgen."""

from pathlib import Path

import h5py
import netCDF4
import numpy
import pytest
from exchange_support import (NUMBERS, assert_same, described, latest, make_store, needs, refused,
                              sample)
from support import damage
from support.programs import kiln, run

pytestmark = needs("NETCDF")

HISTORY = """netcdf history {
dimensions: time = UNLIMITED; level = 3; lon = 2; letters = 3;
variables:
  double time(time); float level(level); float lon(lon);
  float temp(time, level, lon);
  short rain(time, lon); rain:scale_factor = 0.5f; rain:add_offset = 10.f; rain:_FillValue = -1s;
  byte cover(lon); cover:_Unsigned = "true";
  char code(letters);
  int step(time);
  :title = "a model"; :dt = 0.25;
data:
  time = 1.5, 3; level = 1000, 850, 500; lon = 10, 12.5; step = 6, 12;
  temp = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12; rain = 0, 1, 2, -1; cover = 1, -1; code = "abc";
}"""


def generate(kind, text=HISTORY):
    run("ncgen", "-k", kind, "-o", "in.nc", input=text)


def test_readers_see_every_dtype():
    particle = numpy.dtype([("id", "i2"), ("position", "f8", (3,))], align=True)
    arrays = {f"a{number}": sample(dtype) for number, dtype in enumerate(NUMBERS)}
    make_store({**arrays, "particles": sample(particle, (9,))})
    kiln("export", "store", "-o", "out.nc")
    with netCDF4.Dataset("out.nc") as file:
        file.set_auto_mask(False)
        for name, array in arrays.items():
            found = file[name][:]
            assert numpy.array_equal(found["r"] + 1j * found["i"] if found.dtype.names else found,
                                     array)
        for member in particle.names:
            assert_same(file["particles"][:][member], sample(particle, (9,))[member])


def test_ncdump_shows_coordinates_time_and_values():
    array = numpy.asfortranarray(numpy.arange(6, dtype="i4").reshape(3, 2))
    make_store({"u": array, "v": sample(shape=(4, 2), order="F"), "dt": 0.25},
               "--step", "7", "--time", "0.5", "--origin", "-1,2", "--spacing", "0.5,4")
    kiln("export", "store", "-o", "out.nc")
    dump = " ".join(run("ncdump", "out.nc").stdout.split())
    for line in ("int u(y, x) ;", "double v(y, x_2) ;", "u = 0, 2, 4, 1, 3, 5 ;", ":dt = 0.25 ;",
                 "x = -1, -0.5, 0 ;", "y = 2, 6 ;", ":step = 7LL ;", "data: time = 0.5 ;"):
        assert line in dump


def test_readers_of_hdf5_find_the_dimensions():
    """Also of a long axis, which has no coordinate variable."""
    arrays = {"a": sample(shape=(2, 3)), "b": sample(shape=(3, 4), order="F"),
              "long": sample("u1", (2**20 + 1,))}
    kiln("export", make_store(arrays), "-o", "out.nc")
    with netCDF4.Dataset("out.nc", "r+") as file:
        expected = {name: file[name].dimensions for name in arrays}
        file.createVariable("added", "f4", expected["a"])
    assert expected == {"a": ("y", "x"), "b": ("y_2", "x"), "long": ("x_2",)}
    with h5py.File("out.nc") as file:
        for name, dimensions in {**expected, "added": expected["a"]}.items():
            for number, scale in enumerate(dimensions):
                assert h5py.h5ds.is_attached(file[name].id, file[scale].id, number)


def test_name_with_a_combining_accent():
    kiln("export", make_store({"e\u0301": sample()}), "-o", "out.nc")
    with netCDF4.Dataset("out.nc") as file:
        assert_same(file["\xe9"][:], sample())


@pytest.mark.parametrize("kind", ["classic", "64-bit offset", "cdf5", "netCDF-4"])
def test_one_time_of_a_history_file(kind):
    generate(kind)
    kiln("import", "in.nc", "--at", "time=-1", "-o", "store")
    checkpoint = latest()
    assert (checkpoint.metadata["step"], checkpoint.metadata["time"]) == (12, 3)
    assert set(checkpoint.fields) == {"temp", "rain", "cover", "code", "level"}
    assert_same(checkpoint.fields["temp"], numpy.arange(7, 13, dtype="f4").reshape(3, 2))
    assert_same(checkpoint.fields["rain"], numpy.float32([11, numpy.nan]))
    assert_same(checkpoint.fields["cover"], numpy.uint8([1, 255]))
    assert checkpoint.fields["code"].tobytes() == b"abc"
    temp = described(checkpoint, "temp")
    assert (temp["origin"], temp["spacing"]) == ([0, 10], [1, 2.5])
    assert (checkpoint.values["title"], list(checkpoint.values["dt"])) == ("a model", [0.25])
    refused("import", "in.nc", "--at", "time=2", "-o", "store", saying="time=2|length is 2")

    damage.truncate("in.nc", Path("in.nc").stat().st_size - 1)
    refused("import", "in.nc", "-o", "store", saying="in.nc|cut short")


def test_lone_record_variable_has_no_padding():
    generate("classic",
             "netcdf a {dimensions: t = UNLIMITED; variables: byte u(t); data: u=1,2,3;}")
    Path("in.nc").rename("model_output")
    kiln("import", "model_output", "-o", "store")
    assert list(latest().fields["u"]) == [1, 2, 3]


def test_groups_compression_and_compounds():
    particle = numpy.dtype([("id", "i2"), ("position", "f8", (3,))], align=True)
    particles = numpy.zeros(6, particle)
    particles["id"], particles["position"] = range(6), sample(shape=(6, 3))
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, length in zip("zyx", (6, 5, 4)):
            file.createDimension(name, length)
        file.createGroup("ocean").createVariable(
            "u", ">f8", tuple("zyx"), zlib=True, chunksizes=(2, 2, 3), endian="big")[:] = sample()
        file.createVariable("p", file.createCompoundType(particle, "particle"), "z")[:] = particles
        file.createVariable("names", str, "x")
    assert "'names'" in kiln("import", "in.nc", "-o", "store").stderr
    assert_same(latest().fields["ocean.u"], sample())
    kiln("export", "store", "--field", "p", "-o", "p.npy")
    assert numpy.array_equal(numpy.load("p.npy"), particles)


def test_wrong_magic_is_refused():
    Path("in.nc").write_text("netcdf in { this is the text form }")
    refused("import", "in.nc", "-o", "store", saying="in.nc|Unknown file format")


def test_a_variable_named_like_a_dimension_is_read_in_slabs():
    cells = sample(shape=(300, 1000))
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, length in zip(("row", "x"), cells.shape):
            file.createDimension(name, length)
        for name in "u", "x":
            file.createVariable(name, "f8", ("row", "x"))[:] = cells
    kiln("import", "in.nc", "-o", "store", "--slab", "1")
    for name in "u", "x":
        assert_same(latest().fields[name], cells)


def test_a_later_source_may_be_the_first_to_need_the_libraries():
    generate("nc4")
    for name in "ab":
        numpy.save(f"{name}.npy", sample())
    with h5py.File("in.h5", "w") as file:
        file["words"] = ["of", "any", "length"]
    result = kiln("import", "-o", "mixed", "a.npy", "--step", "3", "--time", "1", "in.h5", "--",
                  "in.nc", "b.npy")
    assert result.stderr.count("'words'") == 1
    assert {"a", "b", "temp"} <= set(latest("mixed").fields)
