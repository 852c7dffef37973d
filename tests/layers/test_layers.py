"""The lint refuses each kind of step out of the layers, and nothing else."""

from pathlib import Path

import pytest
from support.programs import SOURCE, run


@pytest.mark.parametrize("file, line, complaint", [
    ("src/base/a.c", '#include "store/store.h"', "include store/"),
    ("src/io/a.h", '#  include <format/json.h>', "include format/"),
    ("src/brick/a.c", '#include "../../src/array/access.h"', "include array/"),
    ("src/store/a.c", '#include "cli/commands.h"', "include cli/"),
    ("src/cli/run/a.c", '#include "base/error.h"', "include base/"),
    ("src/fortran/a.c", '#include "../team/team.h"', "include team/"),
    ("src/store/a.c", "if (check(rename(a, b)))", "call rename"),
    ("src/format/a.c", "fd = openat64(at, name, 0);", "call openat64"),
    ("src/brick/a.c", "return lstat(path, &facts);", "call lstat"),
    ("src/brick/a.c", "fstat64(fd, &facts);", "call fstat64"),
    ("src/brick/a.c", "pwritev2(fd, pieces, 1, 0, 0);", "call pwritev2"),
    ("src/store/a.c", "renameat2(at, a, at, b, 0);", "call renameat2"),
    ("src/store/a.c", "MPI_Barrier(comm);", "call MPI_Barrier"),
    ("src/io/posix.c", "PMPI_Wtime();", "call PMPI_Wtime"),
    ("src/cli/a.c", "MPI_Init(NULL, NULL);", "call MPI_Init"),
    ("src/store/a.c", '#include "io/fs.h"', None),
    ("src/store/a.c", "fs_open(&fd); driver->read(file); hooks.close(file);", None),
    ("src/io/a.c", "rename(a, b);", None),
    ("src/cli/a.c", "fopen(path, mode);", None),
    ("src/team/a.c", "MPI_Barrier(comm);", None),
    ("src/io/mpiio.c", "MPI_File_sync(file);", None),
    ("tests/a.c", '#include "store/store.h"', None),
])
def test_layers(file, line, complaint):
    Path(file).parent.mkdir(parents=True)
    Path(file).write_text(f"#include <kiln.h>\n{line}\n")
    report = run(SOURCE / "scripts/layers", file, status=1 if complaint else 0).stdout
    assert report.startswith(f"{file}:2: ") and complaint in report if complaint else not report
