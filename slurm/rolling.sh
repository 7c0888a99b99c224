#!/bin/bash
# For a machine that is never empty. Each call surveys, one at a time, the nodes that are idle and
# due, and merges every node's latest survey into FOLDER/survey.h5. FOLDER/history keeps each day's
# surveys for bwsurvey-history. Call it often, from scrontab:
#   slurm/rolling.sh PARTITION FOLDER [OPTIONS OF bwsurvey run]
# Run that job in another partition, or use cron: the node that it runs on is not idle.

SCRIPT=rolling.sh

# shellcheck source=slurm/bwsurvey-common.sh
source "$(dirname "$(realpath "$0")")/bwsurvey-common.sh" || exit 2

DUE_AFTER_MINUTES=${DUE_AFTER_MINUTES:-1440}
TIME_LIMIT=${TIME_LIMIT:-5} # minutes, for one node
KEEP_DAYS=${KEEP_DAYS:-400} # of history; with 0, FOLDER/history is neither written nor pruned

partition=${1:?usage: rolling.sh PARTITION FOLDER [OPTIONS OF bwsurvey run]}
folder=${2:?usage: rolling.sh PARTITION FOLDER [OPTIONS OF bwsurvey run]}
options=("${@:3}")
readonly BUSY=75 # an exit code that nothing else here gives
failed=

[[ $KEEP_DAYS =~ ^(0|[1-9][0-9]{0,4})$ ]] || stop 2 "KEEP_DAYS is '$KEEP_DAYS', not a number of days"
forget_own_job
set_judging "${options[@]}"

is_due() {
    [[ -z $(find "$folder/nodes/$1.h5" -mmin "-$DUE_AFTER_MINUTES" 2>/dev/null) ]]
}

# Succeeds if it leaves nodes/NODE.new. A node that a real job has taken meanwhile is no failure.
survey_node() {
    local stem=$folder/nodes/$1 gpus status
    gpus=$(count_gpus "${gres_of[$1]}")
    ((gpus)) || gpus=
    rm -f -- "$stem.new" || exit 3
    # With a task count, --exclusive would give the step one core. It gets no GPUs unless it asks.
    # A node meets its peers only in the merge, when it is too late to retest it: hence --retest-all.
    SLURM_EXIT_IMMEDIATE=$BUSY srun --quiet --immediate=10 --job-name=bwsurvey \
        --partition="$partition" --nodelist="$1" --nodes=1 --exclusive --mem=0 \
        --time="$TIME_LIMIT" --mpi=none ${gpus:+--gres="gpu:$gpus"} \
        "$BWSURVEY" run --retest-all --journal none --force -o "$stem.new" "${options[@]}" \
        </dev/null >"$stem.log" 2>&1 9>&-
    status=$?
    if ((status == BUSY)); then
        say "$1 was not surveyed: it is no longer idle"
    elif [[ ! -f $stem.new ]]; then
        say "$1 was not surveyed; see $stem.log"
        failed=yes
    elif ((status != 0)); then
        say "the survey of $1 failed; see $stem.log"
        failed=yes
    fi
    [[ -f $stem.new ]]
}

# set_aside_damaged FILE... Succeeds if any could not be read. Its node is then due again.
set_aside_damaged() {
    local file status=1
    for file; do
        [[ -f $file ]] || continue
        "$BWSURVEY" export "$file" --table samples &>/dev/null
        (($? == 2)) || continue
        mv -- "$file" "$file.damaged" || exit 3
        say "warning: $file cannot be read, and is set aside as $file.damaged"
        rm -f -- "${file%.h5}.unkept"
        status=0
    done
    return "$status"
}

# Adds the new results to the day's file. Each has a mark, nodes/NODE.unkept, which is removed first
# so that no result is added twice.
keep_history() {
    local day marks inputs
    day=$folder/history/$(date -u +%F).h5
    mapfile -d '' marks < <(find "$folder/nodes" -name '*.unkept' -print0 -delete)
    ((KEEP_DAYS && ${#marks[@]})) || return 0
    inputs=("${marks[@]/%.unkept/.h5}")
    [[ ! -e $day ]] || inputs+=("$day")
    mkdir -p "$folder/history" &&
        "$BWSURVEY" merge --force -o "$folder/next-day.h5" "${inputs[@]}" &&
        mv "$folder/next-day.h5" "$day" && return
    say "could not add to $day; the next call tries again"
    touch -- "${marks[@]}"
    set_aside_damaged "${inputs[@]}" || failed=yes
}

# By the date in the name, since copying a folder changes its files' times.
prune_history() {
    local file oldest
    oldest=$(date -u -d "$KEEP_DAYS days ago" +%Y%m%d) || exit 3
    for file in "$folder"/history/*.h5; do
        [[ ${file##*/} =~ ^([1-9][0-9]{3})-([0-9]{2})-([0-9]{2})\.h5$ ]] || continue
        ((${BASH_REMATCH[1]}${BASH_REMATCH[2]}${BASH_REMATCH[3]} >= oldest)) || rm -- "$file" || failed=yes
    done
}

publish() {
    local start_ms end_ms
    start_ms=$(date +%s%3N)
    until "$BWSURVEY" merge --force -o "$folder/survey.h5" "$folder/nodes"; do
        set_aside_damaged "$folder"/nodes/*.h5 || exit 3
    done
    end_ms=$(date +%s%3N)
    # Merging grows with the fleet, so it gets at most a fifth of the time.
    next_merge_ms=$((end_ms + 4 * (end_ms - start_ms)))
}

listing=$(sinfo --noheader --Node --partition="$partition" --format='%N %T %G') || exit 3
[[ $listing ]] || stop 3 "the partition '$partition' does not exist, or has no nodes"
declare -A gres_of
idle=()
while read -r node state gres; do
    gres_of[$node]=$gres
    [[ $state != idle ]] || idle+=("$node")
done <<<"$listing"

mkdir -p "$folder/nodes" && exec 9>>"$folder/lock" || exit 2
# Some cluster file systems have no locks, which is another error.
flock --nonblock --conflict-exit-code "$BUSY" 9 2>/dev/null
(($? != BUSY)) || stop 0 "an earlier call is still at work in $folder"

((KEEP_DAYS == 0)) || prune_history
next_merge_ms=0
# On a large machine, every call may be killed at its time limit.
keep_history
for node in "${idle[@]}"; do
    if is_due "$node" && survey_node "$node"; then
        mv "$folder/nodes/$node".{new,h5} && : >"$folder/nodes/$node.unkept" || exit 3
        (($(date +%s%3N) < next_merge_ms)) || publish
    fi
done
publish
keep_history

# Findings are for whoever reads the file; to scrontab, the call has done its work.
"$BWSURVEY" check "$folder/survey.h5" "${judging[@]}"
[[ $? == [013] && -z $failed ]] || exit 3
