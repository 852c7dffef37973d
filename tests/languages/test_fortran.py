"""The Fortran module: under MPI, against the header, and what it keeps from compiling."""

import re
from pathlib import Path

import numpy as np
import pytest
from languages_support import (
    evaluate_in_c, header, layout_expressions, members, require_fortran, setting,
)
from support.programs import BUILD, SOURCE, built, run

require_fortran()

CELLS = 100.0 * np.arange(1, 13)[:, None] + np.arange(1, 6)


def compile_fortran(text, *flags, status=0):
    Path("program.f90").write_text(text)
    return run(*setting("MPIFC").split(), "-std=f2018", f"-I{BUILD}", "program.f90", *flags,
               status=status, env={"LC_ALL": "C"})


def latest(store, name):
    return sorted(Path(store).glob("0*"))[-1] / "fields" / f"{name}.bin"


def test_the_interface_under_mpi():
    run(built("tests/languages/fortran_cases"), ranks=3)
    views = sorted(Path("views").glob("0*/fields/*"))
    assert [view.stem for view in views] == [
        "global", "imaginary", "local", "member element", "member", "pointer", "section"]
    for file in [*views, Path("member.bin")]:
        assert file.read_bytes() == CELLS.tobytes("F"), file
    assert np.array_equal(np.load("halo.npy"), CELLS)
    assert np.array_equal(np.load("sum.npy"), CELLS[:2, :3] + 1)
    assert np.load("scalar.npy").tolist() == 7
    assert not Path("bad.npy").exists()
    for name in "int8 int16 int32 int64 float32 float64 complex64 complex128".split():
        assert np.fromfile(latest("types", name), name).tolist() == [0, 1, 2]
    positions = np.fromfile(latest("lists", "position")).reshape(9, 3)
    assert np.array_equal(positions, 100.0 * np.arange(1, 4) + np.arange(1, 10)[:, None])


def test_member_arrays_are_right_or_refused():
    run(built("tests/languages/fortran_members"))


def test_the_atmosphere_restarts_bit_for_bit_on_another_process_grid():
    atmosphere = built("doc/examples/atmosphere")
    run(atmosphere, "undisturbed", 60)
    run(atmosphere, "restarted", 25, "layout=sharded", ranks=4)
    assert run(atmosphere, "restarted", 60, ranks=3).stdout == "ran from step 25 to 60\n"
    for name in "hquv":
        assert latest("restarted", name).read_bytes() == latest("undisturbed", name).read_bytes()
    height, wind = (np.fromfile(latest("restarted", name)) for name in "hu")
    assert wind.size == 61 * 44 * 5 and 0.01 < np.abs(wind).max() < 10
    assert np.abs(height - 1000).max() < 50


BINDING = """
use, intrinsic :: iso_c_binding
use kiln
implicit none
type point
    real :: x, y
end type
type(kiln_store) :: store
real, target :: good(4)
real :: plain(4)
real, parameter :: constant(4) = 0
type(point), target :: points(4)
type(point) :: plain_points(4)
real, pointer :: x(:)
integer(c_int64_t), target :: n
integer(c_int64_t) :: plain_n
character(4), target :: text
character(4) :: plain_text
call {}
end
"""


@pytest.mark.parametrize("call, good, bad", [
    ("kiln_bind(store, 'u', {})", "good(::2)", ["plain", "plain(::2)", "good + 1", "(good)",
                                                "constant", "[1.0, 2.0]", "good([1, 3])"]),
    ("kiln_bind(store, 'u', {})", "kiln_member(x)",
     ["kiln_member(points%x)", "kiln_member(points(:)%x)", "plain_points%x", "points"]),
    ("kiln_bind(store, 'u', [kiln_box({})])", "good", ["plain", "2*good", "good([1, 3])"]),
    ("kiln_bind(store, 'u', kiln_records({}))", "c_loc(points), points",
     ["c_loc(plain_points), plain_points", "c_loc(points), (points)",
      "c_loc(points), points([1, 2])"]),
    ("kiln_bind_list(store, 'u', {})", "good, n",
     ["plain, n", "good, plain_n", "good, n + 1", "good([1, 3]), n"]),
    ("kiln_bind_value(store, 'u', {})", "good(1)", ["plain(1)", "1.0", ".true.", "good([1, 2])"]),
    ("kiln_bind_value(store, 'u', {})", "text", ["plain_text", "'rk4'", "trim(text)"]),
])
def test_a_temporary_cannot_be_bound(call, good, bad):
    compile_fortran(BINDING.format(call.format(good)), "-c")
    for argument in bad:
        result = compile_fortran(BINDING.format(call.format(argument)), "-c", status=None)
        assert result.returncode != 0, f"{call.format(argument)} compiles"


def test_constants_and_structs_match_the_header():
    types = (SOURCE / "src/fortran/types.inc").read_text()
    constants = set(re.findall(r"\b(KILN_[A-Z0-9_]+) =", types))
    assert constants >= set(re.findall(r"\b(KILN_ERR_\w+)", header()))
    fortran = {name: name for name in sorted(constants)}
    structs = ["kiln_info", "kiln_field_info", "kiln_array_info"]
    for struct in structs:
        fortran[f"sizeof({struct})"] = f"c_sizeof(a_{struct})"
        for member in members(struct):
            offset, size, is_real = layout_expressions(struct, member)
            access = f"a_{struct}%{member}"
            fortran[offset] = f"loc({access}) - loc(a_{struct})"
            fortran[size] = f"sizeof({access})"
            fortran[is_real] = f"is_real([{access}])"
    compile_fortran("\n".join([
        "use iso_c_binding", "use kiln", *(f"type({name}) :: a_{name}" for name in structs),
        *(f"print *, {expression}" for expression in fortran.values()),
        "contains", "integer function is_real(x)", "class(*) :: x(:)", "is_real = 0",
        "select type (x)", "type is (real(c_double))", "is_real = 1", "end select", "end function",
        "end", "",
    ]), "-std=gnu", "-o", "layout")
    found = dict(zip(fortran, map(int, run("./layout").stdout.split())))
    assert found == evaluate_in_c(list(fortran))
