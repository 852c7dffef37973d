"""Makes the stores that the command's tests look at."""

import itertools
import json
import tempfile
from pathlib import Path

import numpy as np

from support.programs import built, kiln, run, wait_until

RAMP = np.arange(24.0).reshape(4, 3, 2)
FOREVER = 10**12


def publish(store, fields=None, *, lists=None, values=None, lossy=None, steps=(1, 1), time=0.5,
            options="", boxes=None):
    """Starts a run in `store` and returns its last checkpoint. Arrays keep their order.

    `lossy` maps a field's name to "16", or to "~" and a bound. `boxes` maps it to the starts and
    counts that it is written in.
    """
    items = []
    for name, array in ({"u": RAMP} if fields is None else fields).items():
        order = "F" if np.isfortran(array) else "C"
        items.append((order + (lossy or {}).get(name, ""), name, array))
    items += [("list", name, array) for name, array in (lists or {}).items()]
    items += [("value", name, value) for name, value in (values or {}).items()]
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        words = []
        for number, (kind, name, data) in enumerate(items):
            is_text = isinstance(data, str)
            array = np.frombuffer(data.encode() + b"\0", "u1") if is_text else np.atleast_1d(data)
            dtype = "text" if is_text else "record" if array.dtype.kind == "V" else array.dtype.name
            file = Path(scratch, str(number))
            file.write_bytes(array.tobytes("A") + np.int64((boxes or {}).get(name, [])).tobytes())
            words += [kind, name, dtype, array.itemsize, "x".join(map(str, array.shape)), file]
        run(built("tests/cli/publish"), store, f"start=fresh,{options}".rstrip(","), repr(time),
            *steps, *words)
    return max(Path(store).glob("[0-9]*-step-*[0-9]"))


def grid(shape, parts):
    """Boxes for `publish`, whose extents differ by one where they must."""
    axes = [[(run[0], len(run)) for run in np.array_split(np.arange(length), count)]
            for length, count in zip(shape, parts)]
    return [list(zip(*box)) for box in itertools.product(*axes)]


def heat(store, steps=FOREVER, options="every=off"):
    """The words that run the heat example on a small cube."""
    return [built("doc/examples/heat"), store, 12, steps, options]


def await_stepping(store):
    """Returns once the job has answered a request, so its signal handlers are in place."""
    wait_until(lambda: kiln("request", "save", store, "--wait", status=None).returncode == 0,
               "the job to save")


def strict_json(*arguments, **options):
    """Python's parser alone would accept NaN and bytes that are not UTF-8."""
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    text = kiln(*arguments, "--json", **options).stdout
    return json.loads(text.encode("utf-8", "strict"), parse_constant=refuse)


def steps_in(store, status=0):
    return [entry["step"] for entry in strict_json("list", store, status=status)]
