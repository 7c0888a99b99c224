#!/bin/bash
# Holds this node to a baseline, if no job is on it, and drains it when bwsurvey says so.
#   Epilog=/etc/slurm/node-check.sh, or HealthCheckProgram=/etc/slurm/node-check.sh
#   node-check.sh --nhc     only prints the reason and exits 1, for LBNL NHC to act on
# Whatever goes wrong with the check itself, the node is left alone, the cause goes to syslog, and
# the exit status is 0. It needs no other script, so that it can be copied to the nodes alone.
# shellcheck disable=SC2317 # most functions are called through `within`

export PATH=${SLURM_BIN:-/usr/local/bin}:/usr/bin:/bin
export node=${SLURMD_NODENAME:-${HOSTNAME%%.*}}

# log PRIORITY MESSAGE. Slurm throws a hook's output away.
log() {
    timeout --signal=KILL 10 logger -t bwsurvey-node-check -p "daemon.$1" -- "$2" 2>/dev/null
}

# leave_alone CAUSE [PRIORITY]
leave_alone() {
    echo "node-check: $node was not checked: $1" >&2
    log "${2:-warning}" "$node was not checked: $1"
    exit 0
}

# read_settings NAMED_FILE [USUAL_FILE]...
# Slurm's hooks pass on no environment, so settings come from a file: the named one, or else the
# first of the others that exists. What is set already wins. The file is sourced in a subshell, where
# a mistake cannot end the hook with a status that drains.
read_settings() {
    local file given exports
    for file; do
        [[ $file && ($file == "$1" || -e $file) ]] || continue
        given=$(declare -p BWSURVEY BASELINE HOST_GROUPS TOLERANCE MAX_DRAIN {CHECK_,}DEVICES \
            CHECK_TIMEOUT PATIENCE LOCK_FOLDER SLURM_{BIN,CONF} 2>/dev/null)
        exports=$(
            set -ae
            # shellcheck source=/dev/null
            source "$file" >&2
            export -p
        )
        [[ $exports ]] || leave_alone "cannot read the settings in $file"
        exports+=$'\n'$given
        eval "${exports//declare -x/export}"
        break
    done
    [[ -z $SLURM_BIN ]] || PATH=$SLURM_BIN:$PATH
}

# Where this script is PREFIX/share/bwsurvey/slurm/node-check.sh or a link to it, or else on PATH.
find_program() {
    PATH=$(dirname "$(realpath "$0")")/../../../bin:$PATH command -v bwsurvey
}

# One node's record costs the controller little, whereas squeue has it list every job.
ask_slurm() {
    record=$(scontrol --oneliner show node "$node" 2>&1)
    [[ $record =~ \ State=([^ ]+) ]] || leave_alone "Slurm does not answer for it: ${record##*$'\n'}"
    state=${BASH_REMATCH[1]}
}

# In an epilog the job that has just ended is COMPLETING, which does not count.
leave_if_squeue_has_a_job() {
    local jobs
    jobs=$(squeue --noheader --all --nodelist="$node" --format=%A \
        --states=RUNNING,SUSPENDED,CONFIGURING,STOPPED) || leave_alone "squeue does not answer"
    [[ -z $jobs ]] || leave_alone "it has a job" info
}

leave_if_in_use() {
    ask_slurm
    if [[ $state =~ ALLOCATED|MIXED ]]; then
        # The CPUs may be counted for the job that is ending.
        [[ $state == *COMPLETING* ]] || leave_alone "it has a job" info
        leave_if_squeue_has_a_job
    elif [[ $state != *COMPLETING* && $record != *" AllocMem=0 "* ]]; then
        # A suspended job leaves its node idle, but keeps its memory.
        leave_if_squeue_has_a_job
    fi
}

baseline_version() {
    stat --dereference --format='%n %i %s %y %z' "$BASELINE" "$(command -v "$BWSURVEY")" 2>&1
}

# Reading a fleet's baseline takes seconds, so this node's part of a large one is cut out once.
# Sets `baseline` to the file to read, and fails where that is still to be cut.
choose_baseline() {
    [[ -f $BASELINE && -r $BASELINE ]] || leave_alone "cannot read $BASELINE"
    baseline=$BASELINE
    (($(stat --dereference --format=%s "$BASELINE") > 512 * 1024)) || return 0
    baseline=$cut.h5
    [[ -f $cut.h5 && -f $cut.from && $(<"$cut.from") == "$(baseline_version)" ]]
}

cut_baseline() {
    local version
    version=$(baseline_version)
    leave_slurms_cgroups
    rm -f "$cut.from"
    "$BWSURVEY" merge --force --baseline-for "$node" -o "$cut.h5" "$BASELINE" &>"$work/log" &&
        echo "$version" >"$cut.from"
}

# Prints the CPUs that a process may run on, one a line.
cpus_of() {
    local range
    for range in $(sed -n 's/^Cpus_allowed_list:\s*//p' "/proc/$1/status" | tr , ' '); do
        seq "${range%-*}" "${range#*-}"
    done
}

# With CoreSpecCount or MemSpecLimit, slurmd's hooks have only the cores and memory kept for it.
leave_slurms_cgroups() {
    local controller path
    while IFS=: read -r _ controller path; do
        [[ $path == *slurm* && $controller =~ ^(cpuset|memory|devices|)$ ]] || continue
        echo $$ >"/sys/fs/cgroup/$controller/cgroup.procs"
    done <<<"$(</proc/$$/cgroup)"
    taskset --cpu-list --pid "$(</sys/devices/system/cpu/possible)" $$ >/dev/null
}

# A figure is compared only with one from as many threads, and no job has the reserved cores. So
# these are the node's CPUs in the baseline or, where it lacks the node, those that slurmd leaves.
cpus_of_a_job() {
    local cpus slurmd
    cpus=$("$BWSURVEY" show "$baseline" --host "$node" --get cpus)
    if [[ -z $cpus ]] && slurmd=$(pgrep --exact --oldest slurmd); then
        cpus=$({ cpus_of $$ && cpus_of "$slurmd"; } | sort -n | uniq -u)
        # With SlurmdOffSpec it is the other way round.
        (($(wc -w <<<"$cpus") >= $(cpus_of "$slurmd" | wc -l))) || cpus=$(cpus_of "$slurmd")
    fi
    paste -sd , <<<"$cpus"
}

# judge COMMAND [ARGUMENT]...
# Sets `action`, `cause` and `reason` to what the program decides for this node.
judge() {
    local lines
    choose_baseline || exit "$UNCUT"
    lines=$(BWSURVEY_HOST=$node "$BWSURVEY" "$@" --baseline "$baseline" --tolerance "$TOLERANCE" \
        ${HOST_GROUPS:+--groups "$HOST_GROUPS"} --format actions 2>"$work/log")
    [[ $lines ]] || leave_alone "$(tail -n 1 "$work/log")"
    IFS=$'\t' read -r _ action cause _ reason <<<"$lines"
}

# Prints "drain" or "timeout" and the reason, or nothing.
examine() {
    leave_if_in_use
    choose_baseline || exit "$UNCUT"
    leave_slurms_cgroups
    if [[ $record =~ \ (CoreSpecCount|CPUSpecList)= ]]; then
        taskset --cpu-list --pid "$(cpus_of_a_job)" $$ &>/dev/null
    fi
    # The deadline makes it give up on a device that hangs, in time to report the others.
    judge run --no-mpi --profile quick --access copy --journal none --deadline "$CHECK_TIMEOUT" \
        ${CHECK_DEVICES:+--devices "$CHECK_DEVICES"} --force -o "$work/survey.h5"
    [[ $action != leave ]] || exit 0
    [[ $action == drain || $cause == timeout ]] || leave_alone "$reason"
    leave_if_squeue_has_a_job # one may have started meanwhile
    [[ $action == drain ]] && echo "drain $reason" || echo "timeout $reason"
}

# Every node and its reason. NHC gives its own reason to a node that this script failed. This node
# counts as in service unless the reason is ours: `drain` sees to another's.
list_reasons() {
    local listing
    listing=$(sinfo --all --noheader --Node --format='%N %E') && [[ $listing ]] || return
    sed -E 's/ NHC: .*(node-check|bwsurvey).*/ bwsurvey: NHC/' <<<"$listing" |
        awk -v own="$node" -v hides="$1" '$1 == own && (hides || $2 != "bwsurvey:") { $0 = own " none" } 1'
}

# weigh LISTING. As `judge`, but with the cap, and with the tags that the node has already.
weigh() {
    judge check "$work/survey.h5" --reasons /dev/stdin ${MAX_DRAIN:+--max-drain "$MAX_DRAIN"} <<<"$1"
    [[ $action == drain ]]
}

say_capped() {
    local message
    message="$node is not drained: $(tail -n 1 "$work/log")"
    echo "node-check: $message" >&2
    log err "$message"
}

# drain [--nhc]. Prints the finding, and then "done" unless something went wrong.
drain() {
    local before after
    before=$(list_reasons) || leave_alone "sinfo does not answer"
    weigh "$before" || { say_capped && echo && echo 'done' && return; }
    echo "$reason"
    log err "$reason"
    [[ $1 != --nhc ]] || { echo 'done' && return; }
    ask_slurm
    if [[ $record == *" Reason=bwsurvey:"* && $before == *"$node bwsurvey:"* ]]; then
        scontrol update NodeName="$node" Reason="$reason" || return
    elif [[ ! $state =~ DRAIN|DOWN|FAIL ]]; then # someone else's reason is kept
        scontrol update NodeName="$node" State=DRAIN Reason="$reason" || return
        # The nodes of one job are checked at once, and each may have seen room under the cap.
        after=$(list_reasons hiding-own)
        if [[ $after && $after != "$before" ]] && ! weigh "$after"; then
            scontrol update NodeName="$node" State=UNDRAIN && say_capped
        fi
    fi
    echo 'done'
}

# within SECONDS FUNCTION [ARGUMENT]...
# Its output is in $work/output, since a process stuck in a driver would hold a pipe open.
within() {
    timeout --signal=KILL "$1" bash -c '"$@"' node-check "${@:2}" >"$work/output"
}

read_settings "$NODE_CHECK_CONF" "${0%.sh}.conf" /etc/bwsurvey/node-check.conf
read_settings "$BWSURVEY_CONF" /etc/bwsurvey/bwsurvey.conf
export BWSURVEY=${BWSURVEY:-$(find_program)}
export BASELINE=${BASELINE:-/etc/slurm/bwsurvey-baseline.h5}
export TOLERANCE=${TOLERANCE:-10%}
export CHECK_DEVICES=${DEVICES:-$CHECK_DEVICES} # such as cpu, where starting the GPUs takes too long
export LOCK_FOLDER=${LOCK_FOLDER:-/run}
# Seconds for the survey and its retests.
[[ -e /dev/nvidiactl && $CHECK_DEVICES != cpu ]] && usual_timeout=20 || usual_timeout=4
export CHECK_TIMEOUT=${PATIENCE:-${CHECK_TIMEOUT:-$usual_timeout}}
export cut=$LOCK_FOLDER/bwsurvey-$node.baseline UNCUT=75
mapfile -t functions < <(compgen -A function)
export -f "${functions[@]?}"

# The ended job's share of the node is not what is to be measured.
for name in "${!SLURM_@}" CUDA_VISIBLE_DEVICES; do
    [[ $name == SLURM_CONF* ]] || unset "$name"
done

[[ $BWSURVEY ]] || leave_alone "bwsurvey is not in $PATH; set BWSURVEY"
[[ $CHECK_TIMEOUT =~ ^[0-9]*\.?[0-9]+$ ]] ||
    leave_alone "CHECK_TIMEOUT (or PATIENCE) is '$CHECK_TIMEOUT', not a number of seconds"
{ exec 9>"$LOCK_FOLDER/bwsurvey-$node.lock" && flock --nonblock 9; } ||
    leave_alone "another check holds the lock, or it cannot be made"
work=$(mktemp -d) || leave_alone "no temporary folder"
export work
trap 'rm -rf "$work"' EXIT

# Sets `found` to what `examine` printed, and exits where that is nothing.
examine_in_time() {
    within "$CHECK_TIMEOUT" examine
    local status=$?
    if ((status == UNCUT)); then
        # Slurm ends a health check after 60 s, without a word.
        within 30 cut_baseline ||
            leave_alone "its part of $BASELINE was not cut out: $(tail -n 1 "$work/log" | grep . || echo it took over 30 s)"
        within "$CHECK_TIMEOUT" examine
        status=$?
    fi
    ((status != UNCUT)) || leave_alone "$BASELINE changed while it was read"
    ((status == 0)) || leave_alone "it took over $CHECK_TIMEOUT s; raise CHECK_TIMEOUT (or PATIENCE), \
or set CHECK_DEVICES=cpu if GPUs are slow to start"
    found=$(<"$work/output")
    [[ $found ]] || exit 0
}

examine_in_time
if [[ $found == timeout* ]]; then
    first=$found
    examine_in_time
    [[ $found == drain* || $found == "$first" ]] || leave_alone "${found#* }, but only once"
fi

within "$(awk "BEGIN { print 3 + $CHECK_TIMEOUT / 4 }")" drain "$1"
{ read -r reason && read -r is_done; } <"$work/output"
[[ -z $reason ]] || echo "$reason"
[[ $is_done ]] || log err "$node failed the check, but Slurm did not drain it: ${found#* }"
[[ $1 == --nhc && $reason ]] && exit 1
exit 0
