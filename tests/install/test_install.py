"""Installs Kiln from a release and from a clone, and uses it as doc/ says, outside the checkout."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support.programs import BUILD, SOURCE, mpiexec, run

HERE = Path(__file__).parent
MAKEFILE = (BUILD / "Makefile").read_text()
MPICC, MPIFC = (re.search(rf"^{name} = (.*)$", MAKEFILE, re.M)[1] for name in ("MPICC", "MPIFC"))
MPICXX = "mpicxx".join(MPICC.rsplit("mpicc", 1))
LAUNCHER = shlex.join(mpiexec(1)[:-2])
QUICKLY = ["--disable-dependency-tracking", "CFLAGS=-O0", "FCFLAGS=-O0"]
TOOLS = [f"MPICC={MPICC}", f"MPIFC={MPIFC}", f"PYTHON={sys.executable}"]
STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"
CLEAN = dict.fromkeys(["LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "MAKEFLAGS"])

if not (BUILD / "kiln.mod").exists():
    pytest.skip("these tests install every language, so they need Fortran", allow_module_level=True)


def blocks(page):
    """The language and the text of each block of code on a page of the manual."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (SOURCE / "doc" / page).read_text(), re.M | re.S)


def write_named_block(text):
    """A block's first line is a comment that names its file."""
    Path(text.split()[1]).write_text(text)


class Installation:
    """Builds `source` and installs it. `staged` goes through DESTDIR, as a packager does."""

    def __init__(self, source, root, staged):
        self.source, self.build, self.prefix = source, root / "build", root / "some/prefix"
        self.build.mkdir()
        run(source / "configure", f"--prefix={self.prefix}", "--with-fortran", "--with-python",
            "--config-cache", *QUICKLY, *TOOLS, cwd=self.build, env=CLEAN)
        self.make("-j2")
        if staged:
            self.make("install", f"DESTDIR={root}/stage")
            self.prefix.parent.mkdir()
            Path(f"{root}/stage{self.prefix}").rename(self.prefix)
        else:
            self.make("install")
        self.build = self.build.rename(root / "hidden")  # nothing may lean on it

        tools = {"mpicc": MPICC, "mpicxx": MPICXX, "mpifort": MPIFC, "python3": sys.executable,
                 "mpiexec": LAUNCHER}
        (setup,) = (text for language, text in blocks("install.md") if language == "sh")
        self.setup = "\n".join([
            *(f'{name}() {{ command {tool} "$@"; }}' for name, tool in tools.items()),
            f"prefix={self.prefix}", f"PATH={Path(sys.executable).parent}:$PATH", setup,
        ])

    def make(self, *arguments):
        run("make", *arguments, cwd=self.build, env=CLEAN, timeout=600)

    def shell(self, script):
        """Runs commands in the environment that install.md sets up."""
        return run("bash", "-ec", self.setup + script, env=CLEAN).stdout

    def files(self):
        return {str(path.relative_to(self.prefix)) for path in self.prefix.rglob("*")
                if path.is_symlink() or not path.is_dir()}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    root = tmp_path_factory.mktemp("release")
    run("make", "dist", "distdir=kiln-under-test", cwd=BUILD, env=CLEAN)
    run("tar", "-xf", shutil.move(BUILD / "kiln-under-test.tar.gz", root), cwd=root)
    return Installation(root / "kiln-under-test", root, staged=False)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    if not (SOURCE / ".git").exists():
        pytest.skip("the source is not a git repository")
    root = tmp_path_factory.mktemp("clone")
    run("git", "-c", "safe.directory=*", "clone", "--quiet", SOURCE.as_uri(), root / "kiln")
    run("autoreconf", "-i", cwd=root / "kiln")
    return Installation(root / "kiln", root, staged=True)


@pytest.fixture(params=["release", "clone"])
def installation(request):
    return request.getfixturevalue(request.param)


def test_every_part_is_installed(installation):
    files = installation.files()
    assert set() == {
        "bin/kiln", "include/kiln.h", "lib/libkiln.so", "lib/libkiln_fortran.so",
        "lib/kiln/fortran/kiln.mod", "lib/pkgconfig/kiln.pc", "lib/pkgconfig/kiln-fortran.pc",
        "lib/cmake/Kiln/KilnConfig.cmake", "share/man/man1/kiln.1", "share/doc/kiln/python.md",
    } - files
    package = {Path(file).name for file in files if "-packages/kiln/" in file}
    assert package >= {path.name for path in (SOURCE / "src/python/kiln").glob("*.*")}
    assert "fortran" not in installation.shell("ldd $prefix/lib/libkiln.so $prefix/bin/kiln")


def test_a_checkpoint_of_each_language_restores_in_all(installation):
    for file in HERE.glob("relay.*"):
        shutil.copy(file, ".")
    listing = installation.shell(f"""
        mpicc -std=c11 {STRICT} relay.c -o in-c $(pkg-config --cflags --libs kiln)
        mpicxx -std=c++17 {STRICT} -x c++ relay.c -o in-cpp $(pkg-config --cflags --libs kiln)
        mpifort -std=f2018 relay.f90 -o in-fortran $(pkg-config --cflags --libs kiln-fortran)
        mpiexec -n 2 ./in-c c
        mpiexec -n 3 ./in-cpp cpp c
        python3 relay.py python c cpp
        mpiexec -n 2 ./in-fortran fortran c cpp python
        mpiexec -n 3 ./in-c c cpp python fortran
        mpiexec -n 1 ./in-cpp cpp python fortran
        python3 relay.py python fortran
        kiln list --latest fortran
    """)
    assert listing.endswith("-step-7\n")


def test_cmake_builds_the_examples(installation):
    shutil.copytree(installation.prefix / "share/doc/kiln/examples", ".", dirs_exist_ok=True)
    write_named_block(dict(blocks("install.md"))["cmake"])
    output = installation.shell(f"""
        unset PKG_CONFIG_PATH
        cmake -B build -DMPI_CXX_COMPILER=$(type -P {MPICXX}) -DCMAKE_CXX_FLAGS='{STRICT}' >log
        cmake --build build -j2 >>log
        mpiexec -n 2 build/heat heated 8 3
        mpiexec -n 2 build/atmosphere weather 3
        mpiexec -n 1 build/oscillators undisturbed 50
        mpiexec -n 3 build/oscillators restarted 20
        mpiexec -n 2 build/oscillators restarted 50
        cmp undisturbed/*-step-50/fields/z.bin restarted/*-step-50/fields/z.bin
    """)
    assert "from step 0 to 3\n" in output and output.endswith("from step 20 to 50\n")


@pytest.mark.parametrize("page, step", [("fortran.md", 100), ("python.md", 100), ("cpp.md", 1),
                                        ("../README.md", 100)])
def test_the_code_of_the_manual_runs(release, page, step):
    if page == "python.md" and "different MPI" in release.shell(
            "python3 -c 'from mpi4py import MPI; import kiln; kiln.split([1], MPI.COMM_SELF)' 2>&1"
            " || true"):
        pytest.skip("mpi4py was built with another MPI")
    for language, text in blocks(page):
        if language == "sh":
            release.shell(text.replace("-- mpiexec", f"-- {LAUNCHER}"))
        elif language != "console":
            write_named_block(text)
    assert release.shell("kiln list --latest model.ckpt").endswith(f"-step-{step}\n")


def test_a_moved_prefix_still_serves_python(release, tmp_path):
    shutil.copytree(release.prefix, "moved", symlinks=True)
    (package,) = tmp_path.glob("moved/lib/python*/*-packages")
    maps = run(sys.executable, "-c", "import kiln; print(open('/proc/self/maps').read())",
               env={**CLEAN, "PYTHONPATH": package}).stdout
    assert f"{tmp_path}/moved/lib/libkiln.so" in maps


@pytest.mark.parametrize("arguments, hidden, package", [
    (["MPICC=no-such-mpicc"], None, "libopenmpi-dev"),
    (["--with-fortran", "MPIFC=no-such-mpifort"], None, "gfortran"),
    (["--with-python", "PYTHON=no-such-python"], None, "python3"),
    ([], "libcjson", "libcjson-dev"),
    ([], "uuid", "uuid-dev"),
    ([], "libxxhash", "libxxhash-dev"),
    ([], "libzstd", "libzstd-dev"),
])
def test_a_missing_dependency_names_its_package(release, arguments, hidden, package):
    if hidden:
        script = Path("pkg-config").absolute()
        script.write_text(f'#!/bin/sh\ncase "$*" in *{hidden}*) exit 1 ;; esac\npkg-config "$@"\n')
        script.chmod(0o755)
        cached = (release.build / "config.cache").read_text()
        cached = re.sub(r"(?m)^.*(pkg_cv_|ac_cv_env_|PKG_CONFIG).*", "", cached)
        Path("config.cache").write_text(cached)
        arguments = ["--config-cache", f"PKG_CONFIG={script}"]
    result = run(release.source / "configure", *QUICKLY, *TOOLS, *arguments, status=1)
    assert result.stderr.rstrip().endswith(f"install {package}")


def test_uninstall_leaves_nothing(installation):
    """The last test, as it takes the installations away."""
    installation.shell("python3 -c 'import kiln'")
    assert any("__pycache__" in file for file in installation.files())
    installation.build = installation.build.rename(installation.build.with_name("build"))
    installation.make("uninstall")
    assert installation.files() == set()
    assert not list(installation.prefix.glob("lib/python*/*-packages/kiln"))
