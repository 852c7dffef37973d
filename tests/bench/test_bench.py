"""The benchmark builds, every library gets its values back, and wrong values do not pass."""
import json
import xml.etree.ElementTree as xml

from support import damage
from support.programs import BUILD, SOURCE, built, run

DRIVER = "tests/bench/driver/driver"


def test_every_library_restores_and_the_chart_shows_it(tmp_path):
    bench = SOURCE / "scripts/bench"
    run(bench, "speed", "--case=small", "--shrink=64", "--runs=1", "--dir=.", "--json=run.json",
        "--only=kiln,mpiio,hdf5,pnetcdf", timeout=600)
    small = json.loads((tmp_path / "run.json").read_text())["suites"]["speed"]["small"]
    assert not [why for why in small["cut_off"].values() if "FAILED" in why]
    assert {"kiln", "mpiio-romio"} <= {name for name, figures in small["samples"].items()
                                       if "restore" in figures}
    chart = xml.fromstring(run(bench, "--chart=run.json").stdout)
    assert {"small", "Kiln", "not measured"} <= {part.text for part in chart}


def test_a_wrong_restored_value_fails_the_run(tmp_path):
    run("make", "-C", BUILD, DRIVER, timeout=600)
    driver = built(DRIVER), "path=files", "shape=9x8x7", "memory=transposed", "library=mpiio"
    run(*driver, "do=save,restore", ranks=2)
    damage.flip(tmp_path / "files/data.f0")
    assert "wrong values" in run(*driver, "do=restore", ranks=2, status=1).stderr
