#!/bin/bash
# For a machine that is never empty. Each call surveys, one at a time, the nodes that are idle and
# due, and merges every node's latest survey into FOLDER/survey.h5. Call it often, from scrontab:
#   slurm/rolling.sh PARTITION FOLDER [OPTIONS OF bwsurvey run]
# Run that job in another partition, or use cron: the node that it runs on is not idle.

BWSURVEY=${BWSURVEY:-bwsurvey}
DUE_AFTER_MINUTES=${DUE_AFTER_MINUTES:-1440}
TIME_LIMIT=${TIME_LIMIT:-5} # minutes, for one node

partition=${1:?usage: rolling.sh PARTITION FOLDER [OPTIONS OF bwsurvey run]}
folder=${2:?usage: rolling.sh PARTITION FOLDER [OPTIONS OF bwsurvey run]}
options=("${@:3}")
mkdir -p "$folder/nodes" || exit 2

# scrontab runs this inside a job, of which srun would otherwise make a step.
for name in "${!SLURM_@}"; do
    [[ $name == SLURM_CONF* ]] || unset "$name"
done

is_due() {
    [[ -z $(find "$folder/nodes/$1.h5" -mmin "-$DUE_AFTER_MINUTES" 2>/dev/null) ]]
}

# A node that a real job has taken meanwhile is left for a later call.
survey() {
    srun --quiet --immediate=10 --job-name=bwsurvey --partition="$partition" --nodelist="$1" \
        --nodes=1 --ntasks=1 --exclusive --mem=0 --time="$TIME_LIMIT" --mpi=none \
        "$BWSURVEY" run --journal none --force -o "$folder/nodes/$1.new" "${options[@]}" \
        </dev/null >"$folder/nodes/$1.log" 2>&1
    [[ -f $folder/nodes/$1.new ]] && mv "$folder/nodes/$1.new" "$folder/nodes/$1.h5" && return
    echo "rolling.sh: $1 was not surveyed; see $folder/nodes/$1.log" >&2
    return 1
}

merge() {
    "$BWSURVEY" merge --force -o "$folder/next.h5" "$folder/nodes" || exit 3
}

fresh=" "
for node in $(sinfo --noheader --Node --partition="$partition" --format='%N %T' |
    awk '$2 == "idle" { print $1 }'); do
    is_due "$node" && survey "$node" && fresh+="$node "
done
merge

# A node alone has no cohort to be suspect in, so its retests come once it is among the others.
# Unjudged nodes get them too, since dips can make a small cohort look noisy.
for _ in 1 2; do
    retested=
    for node in $("$BWSURVEY" check "$folder/next.h5" --strict --format hostfile); do
        [[ $fresh == *" $node "* ]] || continue
        # Wrong data or a crash is no dip, and a second try must not erase it.
        "$BWSURVEY" check "$folder/nodes/$node.h5" | grep -qE '^(corrupt|missing)' && continue
        retested=yes
        # With no retest there is only a suspicion, so the node stays due.
        survey "$node" || rm -f "$folder/nodes/$node.h5"
    done
    [[ -z $retested ]] || merge
done
mv "$folder/next.h5" "$folder/survey.h5" || exit 3
"$BWSURVEY" check "$folder/survey.h5"
# Findings are for whoever reads the file; to scrontab, the call has done its work.
(($? != 2))
