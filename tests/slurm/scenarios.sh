#!/bin/bash
# Usage: scenarios.sh SOURCE BUILD SCENARIO...
# scripts/test-slurm runs this in a scratch directory, inside fresh namespaces.
set -euo pipefail
root=$1 build=$2
shift 2
(($$ == 1)) || { echo "run scripts/test-slurm instead" >&2 && exit 2; }
# shellcheck source=tests/slurm/cluster.sh
source "$root/tests/slurm/cluster.sh"

cells=32 scenario=start job=

fail() {
    echo "FAILED: $scenario: $*" >&2
    tail -n 25 ./*.out ./*.log >&2 || true
    exit 1
}

await() {
    local what=$1 deadline=$((SECONDS + 150))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for $what"
        sleep 0.2
    done
}

job_has() {
    [[ $(scontrol --oneliner show job "$job") == *" $1 "* ]]
}

job_said() {
    grep -qs "$1" "$scenario.out"
}

latest() {
    kiln list --latest "$scenario.ckpt" 2>/dev/null || true
}

has_saved_since() {
    [[ $(latest) != "$1" ]]
}

# The first run never finishes by itself, however fast the machine. It saves often, which keeps
# it to few enough steps for an undisturbed run to repeat.
submit() {
    local before
    before=$(latest)
    # shellcheck disable=SC2016 # the job's own shell expands these
    job=$(sbatch --parsable --ntasks=2 --output="$scenario.out" "$@" \
        "$root/scripts/kiln-job.sbatch" "$scenario.ckpt" \
        sh -c 'steps=1000000000; [ -z "${SLURM_RESTART_COUNT-}" ] || steps=$(cat "$1.steps")
               exec heat "$1.ckpt" "$2" "$steps" keep=2,every=3steps' sh "$scenario" "$cells")
    await "the first checkpoint" has_saved_since "$before"
}

expect_return() {
    await "the requeue" job_has Restarts=1
    await "the first run to end" job_has JobState=PENDING
    local saved
    saved=$(latest)
    saved=${saved##*-}
    local last=$((saved + 100))
    echo "$last" >"$scenario.steps"
    [[ $scenario == time-limit ]] || job_said "^stopped at step $saved;" ||
        fail "the job did not save the step that it stopped at"

    await "the second run to finish" job_has JobState=COMPLETED
    job_has Restarts=1 || fail "the job was requeued again"
    job_said "^resuming at step $saved " || fail "the job did not resume at step $saved"

    heat "$scenario-undisturbed.ckpt" "$cells" "$last" every=off >/dev/null
    kiln diff "$scenario.ckpt" "$scenario-undisturbed.ckpt" >/dev/null || fail "the results differ"
    cmp "$(latest)/fields/u.bin" \
        "$(kiln list --latest "$scenario-undisturbed.ckpt")/fields/u.bin" || fail "the files differ"
    echo "ok: $scenario: requeued at step $saved; step $last equals an undisturbed run bit for bit"
}

preemption() {
    submit
    sbatch --quiet --partition=high --ntasks=2 --output=urgent.out --wrap='echo urgent'
    expect_return
    grep -q urgent urgent.out || fail "the urgent job never ran"
}

# Slurm looks at time limits twice a minute, so this signal comes within 30 s.
signal() {
    submit --time=10 --signal=B:USR1@595
    expect_return
    job_said "User defined signal 1" || fail "the supervisor got no signal"
}

# As a task of an array, which Slurm names differently.
request() {
    submit --array=7
    kiln request stop "$scenario.ckpt" >/dev/null
    expect_return
    job_said "requeued job ${job}_7" || fail "the task was not requeued by its own name"
}

# The job leaves an earlier run's checkpoint alone, but not its own.
fresh() {
    heat "$scenario.ckpt" "$cells" 1 every=off >/dev/null
    KILN_OPTIONS=start=fresh submit
    kiln request stop "$scenario.ckpt" >/dev/null
    expect_return
    job_said "start=fresh: not resuming" || fail "the first run did not start afresh"
}

interrupt() {
    submit
    scancel --batch --signal=INT "$job"
    await "the job to end" job_has ExitCode=75:0
    job_has Restarts=0 || fail "an interrupted job came back"
    job_said "^stopped at step" || fail "the job did not save and stop"
    echo "ok: $scenario: the job saved and stays stopped"
}

cancel() {
    submit
    scancel "$job"
    await "the job to end" job_has JobState=CANCELLED
    job_has Restarts=0 || fail "a cancelled job came back"
    job_said "Slurm is already ending" || fail "the supervisor did not see the cancellation"
    kiln verify "$scenario.ckpt" >/dev/null || fail "the store is damaged"
    echo "ok: $scenario: the job stays cancelled, and its store verifies"
}

# No warning comes: SIGCONT does nothing. The job goes on from its last periodic checkpoint.
time-limit() {
    submit --time=1 --signal=B:CONT@1
    expect_return
    job_said "DUE TO TIME LIMIT" || fail "the job did not reach its limit"
}

export PATH=$build:$build/doc/examples:$PATH
unset KILN_OPTIONS
set -a
# shellcheck source=/dev/null
source "$root/scripts/local-mpi.env"
set +a
start_cluster
sinfo --version
for scenario; do
    "$scenario"
    sed 's/^/    /' "$scenario.out"
done
