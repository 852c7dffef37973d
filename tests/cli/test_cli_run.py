"""kiln run with the heat example. scripts/test-slurm covers requeueing."""

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest

from cli_stores import await_stepping, heat, steps_in
from support.programs import built, kiln, mpiexec, run, wait_until

STOPPED = 75
DEAF = ["sh", "-c", "echo ready; sleep 600"]


@pytest.fixture
def supervise(start):
    def start_supervisor(*command, options=(), prefix=()):
        return start(built("kiln"), "run", "s", "--json", "--retry-delay", "10ms", *options, "--",
                     *command, prefix=prefix)

    return start_supervisor


def await_text(job, text):
    wait_until(lambda: text in job.stderr, repr(text))


def outcome(job, status):
    summary = json.loads(job.wait(status).stdout)
    return summary["outcome"], summary["launches"]


def ranks_of(job):
    found = []
    for pid in job.pids():
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/comm").read_text().endswith("heat\n"):
                found.append(pid)
    return found


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGUSR1", "SIGHUP"])
def test_a_signal_to_the_whole_group_saves_and_stops(supervise, name):
    job = supervise(*mpiexec(2), *heat("s"), prefix=["env", "--default-signal=HUP"])
    await_stepping("s")
    os.killpg(job.pid, getattr(signal, name))
    assert outcome(job, STOPPED) == ("stopped", 1)
    _, stopped_at = steps_in("s")
    assert f"stopped at step {stopped_at};" in job.stderr


def test_stopped_and_resumed_equals_undisturbed(supervise):
    job = supervise(*mpiexec(2), *heat("s", options="every=1steps,keep=2"))
    await_stepping("s")
    os.kill(ranks_of(job)[-1], signal.SIGTERM)  # as Slurm does, past the supervisor
    assert outcome(job, STOPPED) == ("stopped", 1)
    last = steps_in("s")[-1] + 20
    resumed = kiln("run", "s", "--", *mpiexec(3), *heat("s", last))
    assert "resuming" in resumed.stdout and resumed.stderr == ""
    run(*heat("plain", last), ranks=1)
    kiln("diff", "s", "plain")


def test_a_stop_waits_for_the_job_to_open_its_store(supervise):
    os.mkfifo("go")
    job = supervise("sh", "-c", 'echo ready; cat go; exec "$@"', "sh", *mpiexec(1), *heat("s"))
    await_text(job, "ready")
    job.process.terminate()
    await_text(job, "has not opened it yet")
    job.process.terminate()
    Path("go").write_text("")
    assert outcome(job, STOPPED) == ("stopped", 1)
    assert len(steps_in("s")) == 1

    # The record of that stop says nothing about a later launch.
    assert outcome(supervise("false", options=["--retries", "0"]), 1) == ("failed", 1)


@pytest.mark.parametrize("script", ['exec "$@"', '"$@"; echo this hides the crash'])
def test_a_crashed_job_is_launched_again(supervise, script):
    job = supervise("sh", "-c", script, "sh", *mpiexec(1), *heat("s"))
    await_stepping("s")
    os.kill(ranks_of(job)[0], signal.SIGKILL)
    await_text(job, "resuming at step")
    job.process.terminate()
    assert outcome(job, STOPPED) == ("stopped", 2)


def test_a_fresh_start_is_not_repeated_after_a_crash(supervise):
    run(*heat("s", 5), ranks=1)
    crash_once = '[ -e crashed ] || { touch crashed; exit 1; }; exec "$@"'
    job = supervise("sh", "-c", crash_once, "sh", *mpiexec(1), *heat("s", options="start=fresh"))
    await_stepping("s")
    assert "starting at step 0" in job.stderr  # the new run had nothing to resume from yet
    os.kill(ranks_of(job)[0], signal.SIGKILL)
    await_text(job, f"resuming at step {steps_in('s')[-1]} ")
    job.process.terminate()
    assert outcome(job, STOPPED) == ("stopped", 3)


@pytest.mark.parametrize("damage", [
    'printf damage 1<>"$(echo s/*-step-7/fields/*)"',
    "truncate -s 8 s/*-step-7/fields/*",
    "truncate -s 8 s/*-step-7/metadata.json",
])
@pytest.mark.parametrize("slurm", ["", "export SLURM_JOB_ID=$$"], ids=["alone", "a job a launch"])
def test_a_relaunch_neither_starts_over_nor_takes_what_a_fresh_start_left_behind(slurm, damage):
    run(*heat("s", 5), ranks=1)
    spoil_and_crash = f"""{slurm}
        "$@" || exit
        {damage}; exit 1"""
    result = kiln("run", "s", "--retries", "1", "--retry-delay", "10ms", "--", "sh", "-c",
                  spoil_and_crash, "sh", *mpiexec(1), *heat("s", 7, "start=fresh"), status=1)
    assert result.stdout.count("starting at step 0") == 1 and "resuming" not in result.stdout
    assert "start=fresh rules out" in result.stderr
    assert len(list(Path("s").glob("*-step-*"))) == 2


@pytest.mark.parametrize("slurm, word", [
    ({"SLURM_JOB_ID": "7", "SLURM_RESTART_COUNT": "1"}, "resuming"),
    ({"SLURM_JOB_ID": "8", "SLURM_RESTART_COUNT": "1"}, "starting"),
    ({"SLURM_JOB_ID": "7"}, "starting"),
])
def test_a_fresh_start_is_not_repeated_after_a_requeue(slurm, word):
    run(*heat("s", 5), ranks=1, env={"SLURM_JOB_ID": "7"})
    result = kiln("run", "s", "--no-requeue", "--", *mpiexec(1), *heat("s", 6),
                  env={"KILN_OPTIONS": "start=fresh", **slurm})
    assert word in result.stdout


def test_relaunches_are_bounded(supervise):
    job = supervise("sh", "-c", "echo x >>launches; exit 7", options=["--retries", "2"])
    assert outcome(job, 1) == ("failed", 3)
    assert json.loads(job.stdout)["exit_status"] == 7
    assert Path("launches").read_text() == "x\n" * 3


def test_a_signal_ends_the_wait_for_a_retry(supervise):
    job = supervise("false", options=["--retry-delay", "1h"])
    await_text(job, "launching it again")
    job.process.terminate()
    assert outcome(job, 1) == ("failed", 1)


def test_the_command_is_run_as_given():
    result = kiln("run", "s", "--", "sh", "-c", 'cat; echo "$@"', "sh", "--json", "$(x)", "--",
                  input="in\n")
    assert result.stdout == "in\n--json $(x) --\n" and "never opened s" in result.stderr
    assert "cannot run './absent'" in kiln("run", "s", "--", "./absent", status=2).stderr


@pytest.mark.parametrize("options, second", [(["--grace", "50ms"], None), ([], signal.SIGINT)])
def test_a_job_that_does_not_stop_can_be_ended(supervise, options, second):
    job = supervise(*DEAF, options=options)
    await_text(job, "ready")
    job.process.send_signal(signal.SIGINT)
    await_text(job, "asking the job")
    if second:
        job.process.send_signal(second)
    assert json.loads(job.wait(1).stdout)["exit_status"] == 128 + signal.SIGTERM
    assert "without waiting" in job.stderr


def test_the_job_does_not_outlive_a_killed_supervisor(supervise):
    job = supervise("sh", "-c", 'trap "echo ended; exit" TERM; echo ready; '
                    "for _ in $(seq 999); do sleep 0.1; done")
    await_text(job, "ready")
    job.process.kill()
    await_text(job, "ended")
