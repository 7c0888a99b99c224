#!/bin/bash
# Holds this node to a baseline, if no job is on it, and drains it when it fails twice running.
#   Epilog=/etc/slurm/node-check.sh, or HealthCheckProgram=/etc/slurm/node-check.sh
#   node-check.sh --nhc     only prints the reason and exits 1, for LBNL NHC to act on
# Whatever goes wrong with the check itself, the node is left alone and the exit status is 0.

# Slurm's hooks pass on no environment, so edit these.
export BWSURVEY=${BWSURVEY:-/usr/local/bin/bwsurvey}
export BASELINE=${BASELINE:-/etc/slurm/bwsurvey-baseline.h5}
export TOLERANCE=${TOLERANCE:-10%}
export DEVICES=${DEVICES:-} # such as cpu, where starting the GPUs takes too long
export PATH=${SLURM_BIN:-/usr/local/bin}:/usr/bin:/bin
PATIENCE=${PATIENCE:-4} # seconds for both attempts; draining gets one more
LOCK_FOLDER=${LOCK_FOLDER:-/run}

export node=${SLURMD_NODENAME:-${HOSTNAME%%.*}}

leave_alone() {
    echo "node-check: $node was not checked: $1" >&2
    exit 0
}

# In an epilog the job that has just ended is COMPLETING, which does not count.
# shellcheck disable=SC2317 # called through bash -c
is_free() {
    local jobs
    jobs=$(squeue --noheader --all --nodelist="$node" --format=%A \
        --states=RUNNING,SUSPENDED,CONFIGURING,STOPPED) && [[ -z $jobs ]]
}

# Prints why the node fails, or nothing. A device that crashed may be the tool's fault, so
# `missing` does not fail it.
# shellcheck disable=SC2317
examine() {
    local attempt report
    for attempt in 1 2; do
        is_free || leave_alone "it has a job, or Slurm does not answer"
        BWSURVEY_HOST=$node "$BWSURVEY" run --no-mpi --profile quick --access copy --journal none \
            ${DEVICES:+--devices "$DEVICES"} -o "$1/$attempt.h5" &>"$1/log" ||
            leave_alone "$(tail -n 1 "$1/log")"
        report=$("$BWSURVEY" check "$1/$attempt.h5" --baseline "$BASELINE" --tolerance "$TOLERANCE" |
            tail -n +2 | tr -s ' \n' ' ')
        [[ $report != ok\ * ]] || exit 0
        [[ $report =~ ^(corrupt|slow|odd)\  ]] || leave_alone "${report:-check failed}"
    done
    is_free && echo "bwsurvey: ${report% }"
}
export -f leave_alone is_free examine

# The ended job's share of the node is not what is to be measured.
for name in "${!SLURM_@}" CUDA_VISIBLE_DEVICES; do
    [[ $name == SLURM_CONF* ]] || unset "$name"
done

[[ -r $BASELINE ]] || leave_alone "cannot read $BASELINE"
{ exec 9>"$LOCK_FOLDER/bwsurvey-$node.lock" && flock --nonblock 9; } ||
    leave_alone "another check holds the lock, or it cannot be made"
work=$(mktemp -d) || leave_alone "no temporary folder"
trap 'rm -rf "$work"' EXIT

# Through a file, since a process stuck in a driver would hold a pipe open.
# shellcheck disable=SC2016
timeout --signal=KILL "$PATIENCE" bash -c 'examine "$1"' examine "$work" >"$work/reason" ||
    leave_alone "it got a job, or the check took over $PATIENCE s"
reason=$(<"$work/reason")
[[ -n $reason ]] || exit 0

echo "$reason"
[[ $1 != --nhc ]] || exit 1
# Someone else's reason for a drain is kept.
# shellcheck disable=SC2016
timeout --signal=KILL 0.9 bash -c '[[ $(sinfo --noheader --Node --nodes="$node" --format=%T) =~ drain|down|fail ]] ||
    scontrol update NodeName="$node" State=DRAIN Reason="$1"' drain "$reason"
exit 0
