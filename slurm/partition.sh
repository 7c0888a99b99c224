#!/bin/bash
# Surveys every node of a partition that is up, waits for the job, and exits as `check` does:
#   slurm/partition.sh PARTITION [OPTIONS OF bwsurvey run]

export BWSURVEY=${BWSURVEY:-bwsurvey}
export OUTPUT=${OUTPUT:-bwsurvey-$1-$(date -u +%Y%m%d-%H%M%S).h5}
# The states to take. Use "idle" to start at once, and not wait for running jobs to end.
STATES=${STATES:-idle|mixed|allocated|completing|planned}
# Slurm drops the job if it cannot be over by then, as when a node fails while it waits.
DEADLINE=${DEADLINE:-now+24hours}

partition=${1:?usage: partition.sh PARTITION [OPTIONS OF bwsurvey run]}
shift
if [[ -e $OUTPUT ]]; then
    echo "partition.sh: $OUTPUT exists; set OUTPUT to another name" >&2
    exit 2
fi

all=() up=() left_out=()
while read -r node state; do
    all+=("$node")
    # A node that does not respond has a * after its state, and so does not match.
    if [[ $state =~ ^($STATES)[-+~#]?$ ]]; then up+=("$node"); else left_out+=("$node ($state)"); fi
done < <(sinfo --noheader --Node --partition="$partition" --format='%N %T')
((${#left_out[@]} == 0)) || echo "partition.sh: could not get ${left_out[*]}" >&2
if ((${#up[@]} == 0)); then
    echo "partition.sh: no node of the partition '$partition' can be had" >&2
    exit 3
fi

fold() {
    local IFS=,
    scontrol show hostlist "$*"
}

# An exclusive job gets whatever GPUs each node has, so no --gres shuts the CPU nodes out.
sbatch --wait --partition="$partition" --nodes="${#up[@]}" --nodelist="$(fold "${up[@]}")" \
    --deadline="$DEADLINE" --output="${OUTPUT%.h5}.log" "$(dirname "$0")/survey.sbatch" \
    --expect-hosts "$(fold "${all[@]}")" "$@" >&2
if [[ ! -f $OUTPUT ]]; then
    echo "partition.sh: the job left no survey; see ${OUTPUT%.h5}.log" >&2
    exit 3
fi
echo "partition.sh: wrote $OUTPUT" >&2
exec "$BWSURVEY" check "$OUTPUT"
