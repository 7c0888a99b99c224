#!/bin/bash
# Surveys every node of a partition that is up, waits for the job, and exits as `check` does:
#   slurm/partition.sh PARTITION [OPTIONS OF bwsurvey run]

SCRIPT=partition.sh
export OUTPUT=${OUTPUT:-bwsurvey-$1-$(date -u +%Y%m%d-%H%M%S).h5}

here=$(dirname "$(realpath "$0")")
# shellcheck source=slurm/bwsurvey-common.sh
source "$here/bwsurvey-common.sh" || exit 2
export BWSURVEY

# The states to take. Use "idle" to start at once, and not wait for running jobs to end.
STATES=${STATES:-idle|mixed|allocated|completing|planned}
# Slurm drops the job if it cannot be over by then, as when a node fails while it waits.
DEADLINE=${DEADLINE:-now+24hours}

partition=${1:?usage: partition.sh PARTITION [OPTIONS OF bwsurvey run]}
shift
refuse_old_output
set_judging "$@"

all=() up=() left_out=() reasons=()
while read -r node state; do
    all+=("$node")
    # A node that does not respond has a * after its state, and so does not match.
    if [[ $state =~ ^($STATES)[-+~#]?$ ]]; then up+=("$node"); else left_out+=("$node ($state)"); fi
    # Slurm knows why the others are left out, unless it still takes a silent node to be in service.
    if [[ $state =~ ^($STATES)[-+~#*]?$ ]]; then reasons+=("$node none"); else reasons+=("$node $state"); fi
done < <(sinfo --noheader --Node --partition="$partition" --format='%N %T')
((${#left_out[@]} == 0)) || say "could not get ${left_out[*]}"
((${#up[@]})) || stop 3 "no node of the partition '$partition' can be had"

if ! up_list=$(printf '%s\n' "${up[@]}" | fold_hosts) ||
    ! all_list=$(printf '%s\n' "${all[@]}" | fold_hosts); then
    stop 3 "scontrol could not make a list of the nodes"
fi

# An exclusive job gets whatever GPUs each node has, and a --gres would shut the CPU nodes out.
sbatch --wait --partition="$partition" --nodes="${#up[@]}" --nodelist="$up_list" \
    --deadline="$DEADLINE" --output="${OUTPUT%.h5}.log" "$here/survey.sbatch" \
    --expect-hosts "$all_list" "$@" >&2
job_status=$?
[[ -f $OUTPUT ]] || stop 3 "the job left no survey; see ${OUTPUT%.h5}.log"
say "wrote $OUTPUT"
printf '%s\n' "${reasons[@]}" | "$BWSURVEY" check "$OUTPUT" "${judging[@]}" --reasons /dev/stdin || exit
((job_status == 0)) || stop 3 "the job failed, so the survey may be partial; see ${OUTPUT%.h5}.log"
