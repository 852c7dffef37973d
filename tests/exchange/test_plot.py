"""kiln plot, by the pixels of its pictures."""

from pathlib import Path

import numpy
import pytest
from exchange_support import make_store, needs, refused, sample
from PIL import Image
from support.programs import kiln_json

pytestmark = needs("PNG")

RED, PINK = (230, 25, 25), (255, 150, 240)


def plot(*arguments):
    """The panels, each with its `cells` as pixels, the bottom row first, and the `picture`."""
    panels = kiln_json("plot", "store", "--force", "-o", "out.png", *arguments)["panels"]
    picture = numpy.asarray(Image.open("out.png").convert("RGB"))
    for panel in panels:
        left, top, width, height = panel["pixels"]
        panel.update(cells=picture[top:top + height, left:left + width][::-1], picture=picture)
    return panels


def lightness(pixels):
    """CIE L*, from 0 to 100."""
    srgb = pixels / 255
    linear = numpy.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return 116 * numpy.cbrt(linear @ [0.2126, 0.7152, 0.0722]) - 16


def at_centres(panel, rows, columns):
    height, width, _ = panel["cells"].shape
    centres = [((numpy.arange(n) + 0.5) * size / n).astype(int)
               for n, size in ((rows, height), (columns, width))]
    return panel["cells"][numpy.ix_(*centres)]


@pytest.mark.parametrize("order", "CF")
def test_cells_are_where_they_belong(order):
    array = numpy.random.default_rng(0).permutation(5 * 6 * 7).reshape(5, 6, 7).copy(order)
    make_store({"u": array})
    middle = ("2,:,:", array[2]) if order == "C" else (":,:,3", array[:, :, 3].T)
    side = (":,1,:", array[:, 1] if order == "C" else array[:, 1].T)
    for (box, cells), options in ((middle, []), (side, ["--box", ":,1,:"])):
        [panel] = plot(*options)
        assert (panel["box"], panel["minimum"], panel["maximum"]) == (box, cells.min(), cells.max())
        found = lightness(at_centres(panel, *cells.shape))
        assert numpy.corrcoef(found.ravel(), cells.ravel())[0, 1] > 0.995


def test_lightness_rises_evenly_and_the_bar_matches():
    make_store({"u": numpy.tile(numpy.arange(21.0), (21, 1))})
    [panel] = plot()
    colours = at_centres(panel, 1, 21)[0]
    steps = numpy.diff(lightness(colours))
    assert 0.8 * steps.mean() < steps.min() and steps.max() < 1.2 * steps.mean()
    assert steps.sum() > 70

    left, top, width, height = panel["pixels"]
    bar = panel["picture"][top:top + height, left + width + 24]
    assert (bar[0] == colours[-1]).all() and (bar[-1] == colours[0]).all()
    labels = panel["picture"][top:top + height, left + width + 42:]
    assert (labels < 128).any()

    [panel] = plot("--range", "0:10")
    assert (at_centres(panel, 1, 21)[0, [5, 10, 20]] == colours[[10, 20, 20]]).all()


def test_one_bad_cell_shows_in_a_large_field():
    array = numpy.zeros((1500, 3000), "f2")
    array[375, 1500], array[1125, 300] = numpy.nan, -numpy.inf
    make_store({"u": array})
    [panel] = plot()
    assert (panel["nan"], panel["infinite"]) == (1, 1)
    for colour, place in ((RED, (0.25, 0.5)), (PINK, (0.75, 0.1))):
        marked = numpy.argwhere((panel["cells"] == colour).all(axis=2))
        assert 9 <= len(marked) <= 36
        assert marked.mean(axis=0) / panel["cells"].shape[:2] == pytest.approx(place, abs=0.01)


def test_caption_warns_of_nan_outside_the_slice():
    array = sample()
    for is_sick in (False, True):
        array[0, 0, 0] = numpy.nan if is_sick else 0
        make_store({"u": array})
        [panel] = plot()
        assert panel["nan"] == 0
        assert (panel["picture"] == RED).all(axis=2).any() == is_sick


def test_every_field_gets_a_panel_and_the_sick_come_first():
    make_store({
        "constant": numpy.ones((4, 3)), "curve": numpy.arange(1000), "text": sample("S3"),
        "extremes": numpy.array([[1.7e308, -1.7e308], [5e-324, 0]]), "one": numpy.ones((1, 1)),
        "sick": numpy.full((2, 2), numpy.nan), "velocity": sample(shape=(3, 6, 5, 4), order="F"),
        "wave": numpy.full((2, 2), 3 + 4j), "none": numpy.ones((0, 2)),
    })
    panels = {panel["field"]: panel for panel in plot()}
    assert list(panels) == ["sick", "constant", "curve", "extremes", "one", "velocity", "wave"]
    assert (panels["sick"]["cells"] == RED).all()
    assert (panels["velocity"]["box"], panels["wave"]["maximum"]) == ("1,:,:,2", 5)
    rows, columns = numpy.nonzero(lightness(panels["curve"]["cells"]) < 60)
    assert numpy.corrcoef(rows, columns)[0, 1] > 0.99


@pytest.mark.parametrize("arguments, words", [
    (["--field", "text"], "no numbers"), (["--box", "1,2,3"], "one cell"),
    (["--range", "1:0"], "--range"), (["-o", "out.jpg"], ".png"), (["-o", "old.png"], "--force")])
def test_mistake_is_named(arguments, words):
    make_store({"u": sample(), "text": sample("S3")})
    Path("old.png").touch()
    refused("plot", "store", "-o", "out.png", *arguments, saying=words)
    assert not Path("out.png").exists()
