"""The kiln command, timed on a stored case."""
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import files
from .bench import Bench, Command, Trial
from .case import Case, spelled
from .contenders import KILN, Contender

FORMATS = ["npy", "bin", "h5", "nc"]
ONE_FIELD = {"npy", "bin"}
MOST_COPIES, MOST_MEMORY = 1.5, 128 << 20  # of an import or export


class Stored:
    """A store in the layout of `writer`, which imports also write."""

    def __init__(self, bench: Bench, case: Case, writer: Contender) -> None:
        self.bench, self.case, self.writer = bench, case, writer
        self.store = bench.stored(case, writer)
        self.folder = self.store.parent
        [self.checkpoint] = (each.parent for each in self.store.glob("*/metadata.json"))

    def prepare(self, sources: Sequence[Path]) -> None:
        for source in sources:
            (files.warm if self.case.warm else files.evict)(source)
        os.sync()  # the deletions of the run before are not this one's to pay for
        files.wake_memory(2 * self.case.bytes + MOST_MEMORY)

    def run(self, name: str, sources: Sequence[Path], arguments: Command = ()) -> dict[str, float]:
        bench, peak = self.bench, self.bench.tmpfs / "peak"
        layout = name == "import" and self.writer.options
        command: Command = ["time", "-f", "%M", "-o", peak, bench.kiln, name, *sources, *arguments]
        self.prepare(sources)
        seconds = bench.timed(command, {"KILN_OPTIONS": layout} if layout else {})
        return {name: seconds, f"{name}_memory": 1024 * float(peak.read_text())}

    def copy(self) -> dict[str, float]:
        target = self.folder / "copy"
        script = 'cp -r --reflink=never "$0" "$1" && sync -f "$1"'
        self.prepare([self.checkpoint])
        seconds = self.bench.timed(["sh", "-c", script, self.checkpoint, target])
        files.remove(target)
        return {"copy": seconds}

    def array_files(self, kind: str) -> list[Path]:
        """A file for each field, which one export cannot write."""
        folder = self.folder / kind
        if not folder.exists():
            self.bench.drive(self.case, Contender(kind, f"kiln-{kind}"), "save", folder)
            for file in files.below(folder):
                file.rename(file.with_name(file.name.removeprefix("data.")))
        return files.below(folder)

    def there_and_back(self, kind: str) -> dict[str, float]:
        exported, imported = self.folder / f"f0.{kind}", self.folder / "imported"
        figures: dict[str, float] = {}
        if kind in ONE_FIELD and self.case.fields > 1:
            sources = self.array_files(kind)
        else:
            sources = [exported]
            figures |= self.run("export", [self.store], ["-o", exported])
        header = ["--shape", spelled(self.case.shape), "--dtype", self.case.dtype, "--order", "C"]
        figures |= self.run("import", sources,
                            ["-o", imported, *(header if kind == "bin" else [])])
        files.remove(exported)
        if self.writer is KILN:
            [fields] = imported.glob("*/fields")
            self.bench.output(["diff", "-rq", self.checkpoint / "fields", fields])
        else:
            self.bench.output([self.bench.kiln, "diff", self.store, imported])
        files.remove(imported)
        return figures

    def conversions(self) -> dict[str, Trial]:
        return {"cp": self.copy, **{kind: partial(self.there_and_back, kind) for kind in FORMATS}}
