"""XDMF files. ParaView is too large for the tests, so these follow the XML to the cells."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy
from exchange_support import assert_same, latest_path, make_store, refused, sample
from support import damage
from support.programs import kiln

KINDS = {"Float": "f", "Int": "i", "Short": "i", "Char": "i", "UInt": "u", "UShort": "u",
         "UChar": "u"}


def read_series(path="out.xdmf"):
    """{time: {name: cells}}, with the axes from the slowest to the fastest."""
    series = {}
    for step in ElementTree.parse(path).findall("Domain/Grid[@CollectionType='Temporal']/Grid"):
        arrays = series[float(step.find("Time").get("Value"))] = {}
        for grid in step.findall("Grid") or [step]:
            for attribute in grid.findall("Attribute"):
                item = attribute.find("DataItem")
                assert item.get("Dimensions").startswith(grid.find("Topology").get("Dimensions"))
                shape = [int(word) for word in item.get("Dimensions").split()]
                dtype = numpy.dtype(KINDS[item.get("NumberType")] + item.get("Precision"))
                arrays[attribute.get("Name")] = numpy.fromfile(
                    Path(path).parent / item.text, dtype.newbyteorder(item.get("Endian")),
                    numpy.prod(shape), offset=int(item.get("Seek"))).reshape(shape)
    return series


def save(step, time=None, seed=None):
    make_store({"u": sample(order="F", seed=seed or step)}, "--step", str(step),
               "--time", str(step / 4 if time is None else time))


def test_series_moves_with_its_store():
    for step in (1, 2, 3):
        save(step)
    Path("job").mkdir()
    shutil.move("store", "job/a <b> & 'c'")
    kiln("export", "job/a <b> & 'c'", "-o", "job/views/out.xdmf")
    shutil.move("job", "moved")
    series = read_series("moved/views/out.xdmf")
    assert list(series) == [0.25, 0.5, 0.75]
    assert_same(series[0.5]["u"], sample(order="F", seed=2).T)


def test_geometry_lists_the_slowest_axis_first():
    make_store({"u": sample(order="F")}, "--origin", "1,2,3", "--spacing", "0.1,0.2,0.3")
    kiln("export", "store", "-o", "out.xdmf")
    items = ElementTree.parse("out.xdmf").findall(".//Geometry/DataItem")
    assert [item.text for item in items] == ["3 2 1", "0.3 0.2 0.1"]


def test_only_the_present_history_is_described():
    for step in (1, 2, 3, 9):
        save(step)
    save(3, seed=30)
    save(4)
    damage.truncate(latest_path() / "fields/u.bin")
    assert "step-4" in kiln("export", "store", "-o", "out.xdmf").stderr
    assert list(read_series()) == [0.25, 0.5, 0.75]
    assert_same(read_series()[0.75]["u"], sample(order="F", seed=30).T)
    kiln("export", "store", "--step", "9", "--force", "-o", "out.xdmf")
    assert list(read_series()) == [2.25]


def test_steps_stand_in_for_times_that_do_not_rise():
    for step in (10, 20):
        save(step, time=0)
    assert "steps stand in" in kiln("export", "store", "-o", "out.xdmf").stderr
    assert list(read_series()) == [10, 20]


def test_dtypes_components_and_several_grids():
    plain = {f'{code}<&"': sample(code) for code in "i1 i2 i4 i8 u1 u2 u4 f4".split()}
    layers, vector = sample(shape=(2, 6, 5, 4)), sample(shape=(3, 4, 5, 6), order="F")
    left_out = {"half": sample("f2"), "text": sample("S3"), "a|b": sample(), "wide": sample("u8")}
    make_store({**plain, **left_out, "layers": layers, "vector": vector, "z": sample("c8"),
                "plane": sample(shape=(7, 3))})
    warnings = kiln("export", "store", "-o", "out.xdmf").stderr
    assert all(f"'{name}'" in warnings for name in left_out)
    expected = {**plain, "layers[0]": layers[0], "layers[1]": layers[1], "vector": vector.T,
                "z": sample("c8").view("f4").reshape(6, 5, 4, 2), "plane": sample(shape=(1, 7, 3))}
    found = read_series()[0]
    assert set(found) == set(expected)
    for name, array in expected.items():
        assert_same(found[name], array)

    kiln("export", "store", "--field", "plane", "--force", "-o", "out.xdmf")
    assert list(read_series()[0]) == ["plane"]
    refused("export", "store", "--field", "gone", "--force", "-o", "out.xdmf", saying="'gone'")


def test_shards_are_refused():
    make_store({"u": sample()}, env={"KILN_OPTIONS": "layout=sharded"})
    refused("export", "store", "-o", "out.xdmf", saying="shards|.h5")
    assert not Path("out.xdmf").exists()


def test_warnings_do_not_flood_the_terminal():
    make_store({"u": sample(), **{f"half{number}": sample("f2") for number in range(30)}})
    warnings = kiln("export", "store", "-o", "out.xdmf").stderr.splitlines()
    assert len(warnings) == 13 and "more fields" in warnings[-1]
