"""kiln diff, against NumPy."""

from pathlib import Path

import numpy as np
import pytest

from cli_stores import RAMP, grid, heat, publish, strict_json
from support import damage
from support.programs import bytes_read, kiln, run

DTYPES = "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16 ?".split()


def results(*options, status=1):
    report = strict_json("diff", "a", "b", *options, status=status)
    assert report["equal"] == (status == 0)
    return {result["name"]: result for result in report["results"]}


def verdicts(*options, status=1):
    return {name: result["result"] for name, result in results(*options, status=status).items()}


def test_ranks_and_layouts_do_not_matter():
    run(*heat("a", 4, "every=2steps"), ranks=3)
    run(*heat("b", 4, "compress=zstd,files_per_node=2"), ranks=2)
    assert kiln("diff", "a", "b").stdout.endswith("Identical\n")
    assert verdicts("--step-a", "2") == {"u": "different", "dt": "identical"}
    assert verdicts("--step-a", "2", "--field", "dt", status=0) == {"dt": "identical"}
    assert "'v'" in kiln("diff", "a", "b", "--field", "v", status=2).stderr


@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_every_dtype_agrees_with_numpy(orders):
    random = np.random.default_rng(7)
    a, b = {}, {}
    for dtype in map(np.dtype, DTYPES):
        cells = random.integers(-50 if dtype.kind in "ifc" else 0, 50, (17, 13, 11))
        other = cells + random.integers(0, 40, cells.shape) * (random.random(cells.shape) < 0.1)
        unit = 3 + 4j if dtype.kind == "c" else 1
        a[dtype.name] = np.array(cells * unit, dtype, order=orders[0])
        b[dtype.name] = np.array(other * unit, dtype, order=orders[1])
    publish("a", a)
    publish("b", b)
    found = results("--atol", "2", "--rtol", "0.25")
    assert found.keys() == a.keys()
    for name, result in found.items():
        x, y = a[name].astype(complex), b[name].astype(complex)
        distance = abs(x - y)
        assert result["changed"] == np.count_nonzero(distance) > 0
        assert result["beyond_tolerance"] == np.sum(distance > 2 + np.maximum(abs(x), abs(y)) / 4)
        largest = result["largest"]
        assert largest["difference"] == distance.max() == distance[tuple(largest["cell"])]


@pytest.mark.parametrize("order", "CF")
def test_a_field_of_several_tiles_is_compared_whole(order):
    a = np.resize(np.arange(251, dtype="u1"), (331, 37, 6007))
    b = np.array(a, order=order)
    for cell in (0, 0, 0), (330, 36, 6006), (0, 3, 6006), (330, 0, 0):
        b[cell] ^= 1
    b[329, 5, 6000] ^= 64
    publish("a", {"u": a})
    publish("b", {"u": b})
    result = results()["u"]
    assert (result["cells"], result["changed"]) == (a.size, 5)
    assert result["largest"]["cell"] == [329, 5, 6000]


SHAPE = (83, 250, 131)  # 21 MB of 8-byte cells, which is more than a usual tile
PIECES = {
    "global": None,
    "bricks": grid(SHAPE, (7, 9, 4)),
    "columns": grid(SHAPE, (1, 11, 10)),
    "crumbs": grid(SHAPE, (17, 30, 9)),
    "halves": grid(SHAPE, (1, 1, 2)),
    "uneven": [[(start, *corner[1:]), (count, *extents[1:])]
               for start, count in ((0, 10), (10, 40), (50, 33))
               for corner, extents in grid(SHAPE, (1, 20, 6))],
    "no-grid": [[(0, 0, 0), (40, 100, 131)], [(0, 100, 0), (40, 150, 131)],
                [(40, 0, 0), (43, 250, 7)], [(40, 0, 7), (43, 250, 124)]],
}


def publish_in_pieces(store, cells, pieces):
    """The fields before and after it share the memory that its tiles pass through."""
    publish(store, {"a": cells[:30], "u": cells, "z": cells[-30:]},
            boxes={"u": PIECES[pieces] or []}, options="layout=sharded" if PIECES[pieces] else "")


@pytest.mark.parametrize("a_pieces, b_pieces, b_order", [
    ("bricks", "bricks", "C"), ("bricks", "bricks", "F"), ("crumbs", "crumbs", "C"),
    ("global", "bricks", "C"), ("global", "columns", "C"), ("columns", "global", "C"),
    ("columns", "bricks", "C"), ("no-grid", "halves", "C"), ("global", "global", "F"),
    ("global", "uneven", "C"), ("uneven", "uneven", "C"),
])
def test_any_pieces_are_compared_whole_and_read_about_once(a_pieces, b_pieces, b_order):
    random = np.random.default_rng(5)
    a = random.integers(0, 1 << 40, SHAPE)
    b = np.array(a + (random.random(SHAPE) < 0.001), order=b_order)
    b[41, 249, 77] += 9
    publish_in_pieces("a", a, a_pieces)
    publish_in_pieces("b", b, b_pieces)
    found = results()
    for name, part in ("a", np.s_[:30]), ("u", np.s_[:]), ("z", np.s_[-30:]):
        assert (found[name]["cells"], found[name]["changed"]) == (a[part].size,
                                                                  np.sum(a[part] != b[part]))
    assert found["u"]["largest"]["cell"] == [41, 249, 77]
    assert 1 < bytes_read("diff", "a", "b", "--field", "u", status=1) / (2 * a.nbytes) < 1.16


def test_damage_stops_a_side_that_waits_to_read_a_large_tile():
    cells = np.zeros(SHAPE)
    publish_in_pieces("a", cells, "columns")
    publish_in_pieces("b", cells, "global")
    damage.flip(next(Path("b").glob("*/fields/a.bin")))
    assert "a.bin" in kiln("diff", "a", "b", status=2).stderr


@pytest.mark.parametrize("shape", [(40009, 3), (2, 3, 211, 5, 23), (1, 307, 311)])
@pytest.mark.parametrize("dtypes", [("i2", "i2"), ("f4", "f8"), ("c16", "c8"), ("f8", "c16")])
def test_crossed_orders_of_odd_shapes(shape, dtypes):
    random = np.random.default_rng(11)
    a = random.integers(0, 9999, shape)
    b = a + random.integers(0, 3, shape)
    cell = tuple(random.integers(0, shape))
    b[cell] = a[cell] + 7
    publish("a", {"u": a.astype(dtypes[0], "F")})
    publish("b", {"u": b.astype(dtypes[1], "C")})
    result = results("--atol", "1")["u"]
    assert (result["changed"], result["beyond_tolerance"]) == (np.sum(a != b), np.sum(b - a > 1))
    assert (result["largest"]["difference"], tuple(result["largest"]["cell"])) == (7, cell)


def test_many_small_fields_keep_their_places():
    a = {f"f{number}": np.arange(number % 7, dtype="u2") + number for number in range(600)}
    publish("a", a, options="layout=sharded")
    publish("b", {**a, "f5": a["f5"] + 1, "f599": a["f599"] + 1}, options="layout=sharded")
    assert [name for name, found in verdicts().items() if found != "identical"] == ["f5", "f599"]
    assert verdicts("--field", "f5", "--field", "f5") == {"f5": "different"}


def test_every_float16_is_widened_exactly():
    halves = np.arange(2**16, dtype="u2").view("f2")
    publish("a", {"u": halves, "finite": halves[np.isfinite(halves)]})
    publish("b", {"u": halves.astype("f8"), "finite": halves[np.isfinite(halves)].astype("f8")})
    assert verdicts("--atol", "0", status=0) == {"u": "identical", "finite": "identical"}


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c16"])
def test_nan_infinity_and_signed_zero(dtype):
    pairs = {"same": (np.nan, np.nan), "payload": (np.nan, -np.nan), "zero": (0.0, -0.0),
             "nan": (np.nan, 1), "infinite": (np.inf, 1), "signs": (np.inf, -np.inf)}
    for side, store in enumerate("ab"):
        publish(store, {name: np.array([1, pair[side]], dtype) for name, pair in pairs.items()})
    assert [name for name, found in verdicts().items() if found != "different"] == ["same"]
    found = results("--rtol", "10")
    assert found["payload"]["result"] == found["zero"]["result"] == "within tolerance"
    for name in "nan", "infinite", "signs":
        assert found[name]["result"] == "different"
        assert (found[name]["largest"]["difference"], found[name]["largest"]["cell"]) == (
            "Infinity", [1])


def test_integers_keep_all_their_digits():
    publish("a", {"u": np.uint64([2**64 - 1]), "i": np.int64([-2**63])})
    publish("b", {"u": np.uint64([2**64 - 2]), "i": np.int64([2**63 - 1])})
    found = results("--atol", "0.5")
    assert found["u"]["largest"] == {"difference": 1, "cell": [0], "a": 2**64 - 1, "b": 2**64 - 2}
    assert found["i"]["largest"]["difference"] == 2.0**64


def test_lists_values_and_what_does_not_compare():
    records = np.frombuffer(bytes(range(120)), "V40")
    empty = np.zeros((0, 3))
    publish("a", {"shape": RAMP, "dtype": RAMP, "gone": RAMP, "kind": RAMP, "empty": empty},
            lists={"records": records, "length": np.arange(3)},
            values={"dt": np.array([1, 2.0]), "method": "rk4", "name": "x", "count": np.arange(2)})
    publish("b", {"shape": RAMP.reshape(2, 3, 4), "dtype": RAMP.astype("f4"), "empty": empty},
            lists={"records": records[[0, 2, 2]], "length": np.arange(4)},
            values={"dt": np.array([1, 2.5]), "method": "rk2", "name": "x", "count": np.arange(3),
                    "kind": 1, "new": 1})
    exact = {"empty": "identical", "name": "identical", "gone": "only in A", "new": "only in B",
             **dict.fromkeys(["records", "dt", "method"], "different"),
             **dict.fromkeys(["shape", "dtype", "kind", "length", "count"], "incomparable")}
    assert verdicts() == exact
    assert verdicts("--atol", "1") == {**exact, "dtype": "identical", "dt": "within tolerance"}
    assert results()["records"]["largest"]["cell"] == [1]
    text = kiln("diff", "a", "b", status=1).stdout
    assert "2x3x4 float64" in text and '"rk2"' in text and "Different: 10 of 12" in text


def test_a_lossy_copy_is_within_its_bound():
    wave = {"u": np.sin(np.arange(8000) / 99)}
    publish("a", wave)
    publish("b", wave, lossy={"u": "~0.001"})
    assert verdicts("--atol", "0.001", status=0) == {"u": "within tolerance"}
    assert verdicts("--atol", "1e-6") == {"u": "different"}


def test_damage_is_an_error_and_no_difference():
    publish("a")
    damage.flip(publish("b") / "fields/u.bin")
    result = kiln("diff", "a", "b", status=2)
    assert result.stdout == "" and "u.bin" in result.stderr
