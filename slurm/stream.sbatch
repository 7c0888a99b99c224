#!/bin/bash
# For a contract that names STREAM or BabelStream. Runs the site's own binary on every node at once,
# imports what it printed, and holds that to the rules. The job exits as `accept` does:
#   sbatch -p PARTITION -w NODES slurm/stream.sbatch RULES.csv ./stream
#   BENCHMARK_DEVICES=gpu sbatch -p PARTITION -w NODES slurm/stream.sbatch RULES.csv ./cuda-stream
# bwsurvey-accept.sh has the settings for a baseline and for a repair.
#SBATCH --job-name=bwsurvey-stream
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --ntasks-per-node=1
#SBATCH --time=60
#SBATCH --no-kill
#SBATCH --no-requeue

SCRIPT=stream
OUTPUT=${OUTPUT:-stream-$SLURM_JOB_ID.h5}

# sbatch runs a copy of this script, so look beside the original and the installed program too.
original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p;T;q')
original=$(realpath -q -- "${original%" $*"}")
program=$(realpath -q -- "$(command -v "${BWSURVEY:-bwsurvey}")")
# shellcheck source=slurm/bwsurvey-accept.sh
PATH=${0%/*}:${original%/*}:${program%/*}/../share/bwsurvey/slurm:$PATH \
    source bwsurvey-accept.sh || exit 2

# cpu: once on each node. gpu: once on each GPU, with --device N.
BENCHMARK_DEVICES=${DEVICES:-${BENCHMARK_DEVICES:-cpu}}
BENCHMARK_TIMEOUT=${PATIENCE:-${BENCHMARK_TIMEOUT:-900}} # seconds after which it counts as hung

# on_node LOGS cpu|gpu SECONDS PROGRAM [ARGUMENT]...
# Leaves LOGS/DEVICE/HOST.out for each device, and an empty LOGS/none/HOST.out where there is none.
on_node() {
    local logs=$1 kind=$2 limit=$3 gpu
    shift 3
    run_on() {
        mkdir -p -- "$logs/$1" &&
            timeout --kill-after=10 "$limit" "${@:2}" >"$logs/$1/$SLURMD_NODENAME.out" 2>&1
    }
    if [[ $kind == cpu ]]; then
        run_on numa0 "$@"
    elif ((${SLURM_GPUS_ON_NODE:-0} == 0)); then
        run_on none true
    else
        for ((gpu = 0; gpu < SLURM_GPUS_ON_NODE; gpu++)); do
            run_on "gpu$gpu" "$@" --device "$gpu" &
        done
        wait
    fi
    return 0
}

# add_failure HOST DEVICE STATUS REASON
add_failure() {
    [[ -e $logs/failures.csv ]] ||
        echo host,device,access,working_set_bytes,bandwidth_bytes_per_s,status,reason >"$logs/failures.csv"
    echo "$1,$2,triad,,,$3,$4" >>"$logs/failures.csv"
}

# One log at a time, so that a node which printed nonsense costs only its own result.
read_logs() {
    local host log device found
    for host in $(scontrol show hostnames "$SLURM_JOB_NODELIST"); do
        found=''
        for log in "$logs"/*/"$host.out"; do
            [[ -e $log ]] || continue
            found=yes device=$(basename "$(dirname "$log")")
            if [[ $device == none ]]; then
                add_failure "$host" gpu0 skipped "Slurm gave the job no GPU on this host"
            elif "$BWSURVEY" import --force -o "$logs/one.h5" --device "$device" "$log" 2>"$logs/said"; then
                "$BWSURVEY" export "$logs/one.h5" >>"$logs/results.csv" || stop 3 "cannot write in $logs"
                [[ $has_result || $(outcome_of "$logs/one.h5") == empty ]] || has_result=yes
                head -n -1 "$logs/said" >&2 # the last line only names one.h5
            else
                cat "$logs/said" >&2
                add_failure "$host" "$device" failed "the benchmark printed no result"
            fi
        done
        [[ $found ]] || add_failure "$host" "${BENCHMARK_DEVICES/cpu/numa}0" failed "the benchmark did not start"
    done
    rm -f -- "$logs/one.h5" "$logs/said"
}

logs=${OUTPUT%.h5}.logs
program=$(type -P -- "$2") || stop 2 "the second argument must be STREAM's or BabelStream's binary, not '$2'"
[[ $BENCHMARK_TIMEOUT =~ ^[1-9][0-9]*$ ]] || stop 2 "BENCHMARK_TIMEOUT must be a number of seconds, not '$BENCHMARK_TIMEOUT'"
[[ $BENCHMARK_DEVICES == cpu || $BENCHMARK_DEVICES == gpu ]] || stop 2 "BENCHMARK_DEVICES must be cpu or gpu, not '$BENCHMARK_DEVICES'"
[[ ! -e $logs ]] || stop 2 "$logs is left from an earlier job; remove it, or set OUTPUT"
check_contract "$1" --benchmark "$BENCHMARK_DEVICES"
mkdir -- "$logs" || exit 2

# Threads that wander between sockets would fail a sound node.
export OMP_PROC_BIND=${OMP_PROC_BIND:-spread} OMP_PLACES=${OMP_PLACES:-cores}
started=$(date -u +%FT%TZ)
# A node that hangs too hard for `timeout` is left behind by --wait.
SLURM_NTASKS_PER_NODE=1 srun_whole_nodes "--mpi=none --no-kill --kill-on-bad-exit=0 --wait=$((BENCHMARK_TIMEOUT + 30))" \
    bash -c "$(declare -f on_node); on_node \"\$@\"" - "$logs" "$BENCHMARK_DEVICES" "$BENCHMARK_TIMEOUT" "$program" "${@:3}"

has_result=''
read_logs
# With no result anywhere the fault is the binary's or the job's, so no node is blamed.
[[ $has_result ]] || stop 3 "no node gave a result; $logs has what they printed"
"$BWSURVEY" import -o "$OUTPUT" --start-time "$started" --label "slurm_job=$SLURM_JOB_ID" \
    --label "benchmark=${*:2}" --label "sha256=$(sha256sum <"$program" | cut -d ' ' -f 1)" \
    --label "openmp=$(env | grep '^OMP_' | sort | paste -sd ' ')" "$logs"/*.csv || exit 3
write_reports
