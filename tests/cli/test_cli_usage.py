"""Help, usage errors, man pages, completion and the hand-over to kiln-convert."""

import re
import shlex
import shutil

import pytest

from cli_stores import publish
from support.programs import BUILD, SOURCE, built, kiln, run

OWN = ["list", "show", "verify", "diff", "prune", "mark", "request", "run"]
CONVERTERS = ["import", "export", "plot"]


def test_overview_names_every_command():
    assert re.findall(r"^  ([a-z]+)  ", kiln("--help").stdout, re.M) == OWN + CONVERTERS
    assert re.fullmatch(r"kiln \d+\.\d+\.\d+\n", kiln("--version").stdout)
    bare = kiln(status=2)
    assert (bare.stdout, bare.stderr) == ("", kiln("help").stdout)


@pytest.mark.parametrize("command", OWN + CONVERTERS)
def test_help_has_an_example_and_agrees_with_the_man_page(command):
    text = kiln(command, "--help").stdout
    assert text == kiln("help", command).stdout
    assert f"kiln {command} " in text.partition("Examples:")[2]
    options = set(re.findall(r"^  (?:-., |    )(--[a-z-]+)", text, re.M))
    page = (SOURCE / f"doc/man/kiln-{command}.1").read_text().replace("\\-", "-")
    assert "--json" in options
    assert options - {"--help"} <= set(re.findall(r"--[a-z-]+", page))


@pytest.mark.parametrize("words, message", [
    ("lsit", "unknown command 'lsit'"),
    ("list", "needs STORE..."),
    ("list s --frob", "option '--frob'"),
    ("list s -x", "option '-x'"),
    ("list s --json=1", "--json takes no value"),
    ("list s --max-age 5", "a duration above zero"),
    ("show s t", "'t' is one too many"),
    ("show s --step", "--step needs N"),
    ("show s --step -1", "from 0 up, not '-1'"),
    ("show s --step 1e3", "not '1e3'"),
    ("show s --step 99999999999999999999", "a whole number"),
    ("verify s --latest --step 1", "exclude each other"),
    ("prune s --keep 0", "from 1 up"),
    ("prune s --keep-within 0s", "above zero"),
    ("diff s s --atol nan", "a finite number"),
    ("diff s s --rtol -1", "cannot be negative"),
    ("mark s pin", "pin, reject or clear, not 's'"),
    ("request halt s", "save or stop, not 'halt'"),
    ("run s", "needs STORE -- COMMAND..."),
    ("run s true", "'true' is one too many"),
])
def test_usage_errors_name_the_cause(words, message):
    result = kiln(*words.split(), status=2)
    assert result.stdout == ""
    assert message in result.stderr and "--help" in result.stderr


@pytest.mark.parametrize("words", ["list", "show", "verify", "diff .", "prune", "mark pin",
                                   "request save"])
def test_a_missing_store_is_an_error(words):
    words = words.replace(".", "nowhere").split()
    assert "nowhere" in kiln(*words, "nowhere", status=2).stderr


def test_lost_output_is_an_error():
    publish("s")
    result = run("sh", "-c", '"$0" list s >/dev/full', built("kiln"), status=2)
    assert "No space left" in result.stderr


def test_an_installation_works_wherever_it_is_put(tmp_path):
    run("make", "-C", BUILD, f"DESTDIR={tmp_path}/staged", "install-libLTLIBRARIES",
        "install-binPROGRAMS", "install-pkglibexecPROGRAMS", "install-man",
        "install-dist_bashcompletionDATA")
    moved = shutil.move("staged", tmp_path / "moved here")
    found = {path.name: path for path in moved.rglob("*") if path.is_file()}
    assert {"kiln.1", "kiln.bash", *(f"kiln-{name}.1" for name in OWN + CONVERTERS)} <= set(found)
    (tmp_path / "link").symlink_to(found["kiln"])
    env = {"LD_LIBRARY_PATH": found["libkiln.so"].parent}
    assert "kiln plot" in run(tmp_path / "link", "plot", "--help", env=env).stdout
    assert not re.search("hdf5|netcdf|png", run("ldd", found["kiln"], env=env).stdout)


@pytest.mark.parametrize("line, offers", [
    ("p", ["prune", "plot"]),
    ("help v", ["verify"]),
    ("prune --keep-", ["--keep-every", "--keep-within"]),
    ("prune --d", ["--dry-run"]),
    ("export --bo", ["--box"]),
    ("prune --keep ''", []),
    ("mark ''", ["pin", "reject", "clear"]),
    ("mark pin ''", []),
    ("request --wait st", ["stop"]),
    ("show s --step ''", ["7", "8"]),
    ("show s --field ''", ["u"]),
    ("run s -- mpiru", ["mpirun"]),
])
def test_completion(line, offers):
    publish("s", values={"dt": 0.1}, steps=(7, 8))
    script = """source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _kiln "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    result = run("bash", "-c", script, "bash", SOURCE / "src/cli/kiln.bash", built("kiln"),
                 *shlex.split(line))
    assert {word for word in result.stdout.split() if "." not in word} == set(offers)
