"""Arrays of every kind, and a reader of stores that shares no code with the converters."""

import sys
from pathlib import Path

import numpy
import pytest
from support.programs import BUILD, SOURCE, kiln

sys.path += [str(SOURCE / "tests/mpi"), str(SOURCE / "tests/cli")]

import cli_stores  # noqa: E402, F401
import format_reader  # noqa: E402

NUMBERS = "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16 ?".split()
PACKED = numpy.dtype([("id", "<i2"), ("position", "<f8", (3,)), ("tag", "S5"), ("alive", "?")])
ALIGNED = numpy.dtype(PACKED.descr, align=True)
NESTED = numpy.dtype([("größe", ">f4"), ("it's", [("a", "<u1", (2, 2)), ("when", "<M8[D]")])])
RECORDS = ["S7", "<U3", ">U2", "V5", "<M8[ns]", "<m8[10s]", "g", "G", PACKED, ALIGNED, NESTED]


def needs(library):
    """Skips where Kiln was configured without HDF5, NETCDF or PNG."""
    has_it = f"#define HAVE_{library} 1" in (BUILD / "config.h").read_text()
    return pytest.mark.skipif(not has_it, reason=f"Kiln was built without {library}")


def sample(dtype="f8", shape=(6, 5, 4), order="C", seed=0):
    """Cells that differ, so that swapped axes and bytes show."""
    dtype = numpy.dtype(dtype)
    random = numpy.random.default_rng(seed)
    if dtype.kind in "fc" and dtype.char not in "gG":
        cells = random.normal(size=shape) + (1j * random.normal(size=shape) * (dtype.kind == "c"))
        return numpy.array(cells if dtype.kind == "c" else cells.real, dtype, order=order)
    if dtype.kind in "bU":
        cells = random.integers(0, 2 if dtype.kind == "b" else 99, shape)
        return numpy.array(cells).astype(dtype, order=order)
    data = random.bytes(int(numpy.prod(shape)) * dtype.itemsize)
    return numpy.frombuffer(data, dtype).reshape(shape, order=order)


def is_number(array):
    return array.dtype.kind in "biufc" and array.dtype.char not in "gG"


def cell_bytes(array):
    """In C order, with any padding. Numbers are in this machine's byte order."""
    if is_number(array):
        array = array.astype(array.dtype.newbyteorder("="))
    return numpy.ascontiguousarray(array.view(f"V{array.itemsize}")).tobytes()


def assert_same(found, expected):
    found, expected = numpy.asarray(found), numpy.asarray(expected)
    assert found.shape == expected.shape
    is_opaque = found.dtype == f"V{expected.itemsize}" and not is_number(expected)
    assert is_opaque or found.dtype in (expected.dtype, expected.dtype.newbyteorder("="))
    assert cell_bytes(found) == cell_bytes(expected)


def make_store(arrays, *options, store="store", env=None):
    """Imports {name: array} and returns the store's path."""
    for name, array in arrays.items():
        numpy.save(f"{name}.npy", array)
    kiln("import", *(f"./{name}.npy" for name in arrays), "-o", store, *options, env=env)
    return store


def latest_path(store="store"):
    return max(Path(store).glob("[0-9]*"))


def latest(store="store"):
    return format_reader.Checkpoint(latest_path(store))


def described(checkpoint, name):
    fields = checkpoint.metadata["fields"]
    return format_reader.with_defaults(next(field for field in fields if field["name"] == name))


def refused(*arguments, saying, **options):
    """The command fails with one line that holds all the words, and leaves no draft behind."""
    result = kiln(*arguments, status=2, **options)
    errors = [line for line in result.stderr.splitlines() if not line.startswith("Try")]
    assert len([line for line in errors if "warning" not in line]) == 1, result.stderr
    for words in saying.split("|"):
        assert words in result.stderr
    assert result.stdout == ""
    assert not list(Path().glob(".kiln-*"))
