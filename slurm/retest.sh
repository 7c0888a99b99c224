#!/bin/bash
# Surveys nodes that bwsurvey drained, and prints the commands that resume those which are sound
# again. The nodes stay drained until those are run. It needs a Slurm administrator:
#   slurm/retest.sh HOSTS SURVEY [OPTIONS OF bwsurvey run] | sh
# SURVEY is the baseline, and at best the one that found the faults. What a node must be measured
# with follows from that and from its reason.
#
# Slurm starts no job on a drained node, and srun --no-allocate gets one core and no GPU. So a node
# is reserved for this user, resumed, and drained again as soon as the survey's job has it.

SCRIPT=retest.sh
here=$(dirname "$(realpath "$0")")
# shellcheck source=slurm/bwsurvey-common.sh
source "$here/bwsurvey-common.sh" || exit 2
export BWSURVEY
forget_own_job

OUTPUT=${OUTPUT:-bwsurvey-retest-$(date -u +%Y%m%d-%H%M%S)} # a new folder, which the nodes can write
PEERS=${PEERS:-}                                 # the other end of --network; by default, idle nodes
TIME_LIMIT=${TIME_LIMIT:-20}                     # minutes for one node, beside its soak
START_TIMEOUT=${PATIENCE:-${START_TIMEOUT:-300}} # seconds that Slurm gets to start a node's job
readonly AT_ONCE=32 MIN_PEERS=2 MAX_PEERS=3
# A folder for each call at work, with its nodes' reasons, so that the next call can clear up after
# one that was killed.
RECORDS=${XDG_STATE_HOME:-$HOME/.local/state}/bwsurvey

[[ $# -ge 2 && $1 != -* && $2 != -* ]] || stop 2 "usage: retest.sh HOSTS SURVEY [OPTIONS OF bwsurvey run]"
baseline=$2 options=("${@:3}") folder=$OUTPUT
set_judging "${options[@]}" --baseline "$baseline"
reservation=bwsurvey-retest-$(date +%s)-$$
exit_code=0
declare -A needs_of peers_of known_of

# not_resumed EXIT_CODE NODE WHY. A finding, which is 1, outweighs a retest that could not be made.
not_resumed() {
    say "$2 is not resumed: $3"
    ((exit_code == 1)) || exit_code=$1
}

# Sets `state` and `reason`. Both are empty where Slurm has no such node.
look_at() {
    read -r state reason < <(sinfo --all --noheader --Node --nodes="$1" --format='%T %E')
}

# Slurm's name for a host, which may be the short one.
node_named() {
    look_at "$1"
    [[ $state ]] && echo "$1" || echo "${1%%.*}"
}

is_ours_to_retest() {
    look_at "$1"
    case $state in
    '') not_resumed 3 "$1" "Slurm does not know it" ;;
    drain* | down* | fail*)
        if [[ $reason != bwsurvey:* ]]; then
            not_resumed 3 "$1" "it is out of service for another reason: $reason"
        elif [[ ! $state =~ ^drained[$~]?$ ]]; then
            not_resumed 3 "$1" "it is '$state', and must be drained, responding and free of jobs"
        else
            return 0
        fi
        ;;
    *) not_resumed 3 "$1" "it is not drained" ;;
    esac
    return 1
}

# drain_again NODE FOLDER. A reason that someone has given meanwhile stands.
drain_again() {
    local state reason
    look_at "$1"
    [[ $state != drain* ]] || return 0
    [[ $state =~ ^(down|fail) ]] || reason=$(<"$2/$1.reason")
    scontrol update NodeName="$1" State=DRAIN Reason="$reason"
}
export -f look_at drain_again

# release_left RECORD. Undoes what a call that was killed has left.
release_left() {
    local name=${1##*/} file
    scontrol show reservation "$name" 2>/dev/null | grep -q "^ReservationName=$name " || return 0
    say "clearing up after $name, which was killed"
    scancel --reservation="$name"
    for file in "$1"/*.reason; do
        [[ ! -e $file ]] || drain_again "$(basename "$file" .reason)" "$1" || return
    done
    delete_reservation "$name" && rm -r -- "$1"
}

# Slurm refuses while a cancelled job is still ending.
delete_reservation() {
    for _ in {1..30}; do
        scontrol delete ReservationName="$1" 2>/dev/null && return
        sleep 1
    done
    scontrol delete ReservationName="$1"
}

# Sets `needs_of` to the options of run that would show all the faults of each node, and `known_of`
# to its reason, with a tag added for whatever else the baseline found on it.
plan() {
    local node action needs reason
    while IFS=$'\t' read -r node action _ needs reason; do
        [[ ${known_of[$node]} ]] || continue
        needs_of[$node]=$needs
        [[ $action != drain ]] || known_of[$node]=$reason
    done < <(list_reasons "$@" |
        "$BWSURVEY" check "$baseline" "${judging[@]:2}" --reasons /dev/stdin --format actions 2>/dev/null)
}

# Sets `arguments` to the options of run for a node. The user's own win over those of that name.
set_arguments() {
    local word is_given='' words
    read -ra words <<<"${needs_of[$1]}"
    arguments=("${options[@]}")
    for word in "${words[@]}"; do
        [[ $word != --* ]] || { [[ " ${options[*]} " == *" $word"[\ =]* ]] && is_given=yes || is_given=''; }
        [[ $is_given ]] || arguments+=("$word")
    done
}

partition_of() {
    local partition
    partition=$(sinfo --all --noheader --nodes="$1" --format='%a %R' | sed -n 's/^up //p;T;q')
    echo "${SALLOC_PARTITION:-$partition}"
}

# Prints idle nodes of its partition that were sound in the baseline, and are on its switch.
find_peers() {
    "$BWSURVEY" show "$baseline" --host "$1" --get partners |
        grep -xFf <(sinfo --noheader --Node --partition="$(partition_of "$1")" --format='%T %N' |
            sed -n 's/^idle~\? //p') | head -n "$MAX_PEERS"
}

# Sets `peers_of` for a node whose retest takes the network, and fails where there are too few.
choose_peers() {
    local found
    set_arguments "$1"
    [[ $PEERS || " ${arguments[*]} " == *" --network "* ]] || return 0
    found=("${given_peers[@]}")
    [[ $PEERS ]] || mapfile -t found < <(find_peers "$1")
    peers_of[$1]=${found[*]}
    [[ $PEERS ]] || ((${#found[@]} >= MIN_PEERS)) && return
    not_resumed 3 "$1" "its retest needs $MIN_PEERS idle nodes that are sound in $baseline and on its \
switch, and there are ${#found[@]}. Try later, or name some in PEERS"
    return 1
}

start_survey() {
    local node=$1 mpi=none tasks=1 minutes=$TIME_LIMIT peers
    # Asked again, since a node may have waited long for its turn.
    is_ours_to_retest "$node" || return
    printf '%s\n' "$reason" | tee "$record/$node.reason" >"$folder/$node.reason" || exit 3
    set_arguments "$node"
    read -ra peers <<<"${peers_of[$node]}"
    # Each rank has a network device of its own.
    ((${#peers[@]} == 0)) || mpi=$MPI tasks=$("$BWSURVEY" show "$baseline" --host "$node" --get ranks)
    [[ $minutes =~ ^[0-9]+$ && ${needs_of[$node]} =~ --soak\ ([0-9]+)s ]] && ((minutes += BASH_REMATCH[1] / 60))
    say "$node: run ${arguments[*]}${peers[*]:+, with ${peers[*]}}"
    opened+=("$node")
    scontrol update NodeName="$node" State=RESUME || exit 3
    # A node meets its baseline only after the job, when it is too late to retest it.
    arguments+=(--retest-all)
    # shellcheck disable=SC2016 # expanded inside the allocation
    OUTPUT=$folder/$node.h5 MPI=$mpi BASELINE='' HOST_GROUPS='' \
        salloc --job-name=bwsurvey-retest --immediate="$START_TIMEOUT" \
        --reservation="$reservation" --partition="$(partition_of "$node")" \
        --nodelist="$(IFS=, && echo "$node${peers[*]:+,${peers[*]}}")" --nodes=$((1 + ${#peers[@]})) \
        --ntasks-per-node="$tasks" --exclusive --mem=0 --time="$minutes" --no-kill \
        bash -c 'drain_again "$1" "$2" && exec bash "${@:3}"' - "$node" "$folder" \
        "$here/survey.sbatch" "${arguments[@]}" </dev/null &>"$folder/$node.log" 9>&- &
}

# The reservation goes only once every node is drained again.
release() {
    local node is_safe=yes
    trap '' INT TERM HUP
    trap - EXIT
    for node in "${opened[@]}"; do
        drain_again "$node" "$folder" || is_safe=
    done
    jobs -rp | xargs -r kill -HUP
    scancel --reservation="$reservation"
    wait
    [[ $is_safe ]] || stop 3 "could not drain every node again, so the reservation $reservation stays"
    delete_reservation "$reservation" || stop 3 "could not delete the reservation $reservation"
    rm -r -- "$record"
    trap - INT TERM HUP
}

list_reasons() {
    local node
    for node; do echo "$node ${known_of[$node]}"; done
}

# check_nodes SURVEY FORMAT NODE...
check_nodes() {
    list_reasons "${@:3}" |
        "$BWSURVEY" check "$1" "${judging[@]}" --reasons /dev/stdin --format "$2" 2>/dev/null
}

# add_faults NODE REASON. The next retest must show a fault that this one was the first to find.
add_faults() {
    local state reason
    look_at "$1"
    [[ $2 == "${known_of[$1]}" || $reason != "$(<"$folder/$1.reason")" ]] ||
        scontrol update NodeName="$1" Reason="$2"
}

# sift SURVEY WHERE NODE...
# Adds to `passed` the nodes that the survey would resume, and says what keeps the others drained.
sift() {
    local -A waiting=()
    local node action cause shown_by reason
    for node in "${@:3}"; do waiting[$node]=yes; done
    while IFS=$'\t' read -r node action cause shown_by reason; do
        [[ ${waiting[$node]} ]] || continue
        waiting[$node]=''
        case $action in
        resume) passed+=("$node") ;;
        drain)
            not_resumed 1 "$node" "it is still faulty$2; the cause is $cause"
            add_faults "$node" "$reason"
            ;;
        *) not_resumed 3 "$node" "it is not shown to be sound$2: $reason. The retest needs $shown_by" ;;
        esac
    done < <(check_nodes "$1" actions "${@:3}")
    for node in "${@:3}"; do
        [[ -z ${waiting[$node]} ]] || not_resumed 3 "$node" "$1 has no verdict on it"
    done
}

# Everything is checked before a node is touched.
[[ $START_TIMEOUT =~ ^[1-9][0-9]*$ ]] ||
    stop 2 "START_TIMEOUT (or PATIENCE) is '$START_TIMEOUT', not a number of seconds"
"$BWSURVEY" check "$baseline" "${judging[@]:2}" --format hostlist >/dev/null
[[ $? == [013] ]] || stop 2 "cannot judge against the baseline $baseline"
mapfile -t hosts < <(scontrol show hostnames "$1")
((${#hosts[@]})) || stop 2 "'$1' names no host"
mapfile -t given_peers < <([[ -z $PEERS ]] || scontrol show hostnames "$PEERS")
[[ -z $PEERS || ${#given_peers[@]} != 0 ]] || stop 2 "PEERS is '$PEERS', which names no host"
scontrol ping >/dev/null || stop 3 "Slurm's controller does not answer"

for record in "$RECORDS"/bwsurvey-retest-*; do
    # A call holds the lock on its record for as long as it lives.
    [[ ! -e $record ]] || ! flock --nonblock "$record/lock" true || release_left "$record" ||
        stop 3 "could not clear up after ${record##*/}"
done

for node in "${given_peers[@]}"; do
    look_at "$node"
    [[ $state == idle ]] || stop 3 "the peer $node is ${state:-unknown to Slurm}, and must be idle"
done
while read -r node; do
    is_ours_to_retest "$node" && known_of[$node]=$reason
done < <(for host in "${hosts[@]}"; do node_named "$host"; done | sort -u)
((${#known_of[@]})) || exit "$exit_code"
plan "${!known_of[@]}"
nodes=()
while read -r node; do
    choose_peers "$node" && nodes+=("$node")
done < <(printf '%s\n' "${!known_of[@]}" | sort -V)
((${#nodes[@]})) || exit "$exit_code"

mkdir -- "$folder" || stop 2 "set OUTPUT to a folder that does not exist yet"
record=$RECORDS/$reservation
mkdir -p -- "$record" || {
    say "warning: no later call can clear up if this one is killed; set XDG_STATE_HOME"
    record=$(mktemp -d)
} || exit 2
exec 9>"$record/lock" && flock --nonblock 9
# MAINT keeps out the jobs of other reservations too. It has no end, since a node that is left
# resumed by a script that was killed must still get no job.
scontrol create reservation ReservationName="$reservation" StartTime=now Duration=infinite \
    Users="$(id -un)" Flags=MAINT,IGNORE_JOBS \
    Nodes="$(for node in "${nodes[@]}"; do echo "$node ${peers_of[$node]}"; done | xargs -n 1 | sort -uV | fold_hosts)" \
    >/dev/null || {
    rm -r -- "$record"
    stop 3 "could not reserve the nodes, which takes a Slurm administrator"
}
opened=()
trap release EXIT
trap 'stop 3 "interrupted; the nodes stay drained"' INT TERM HUP

say "surveying $(printf '%s\n' "${nodes[@]}" | fold_hosts) into $folder"
for node in "${nodes[@]}"; do
    # Peers serve one node at a time.
    [[ ${peers_of[$node]} ]] && at_once=1 || at_once=$AT_ONCE
    while (($(jobs -rp | wc -l) >= at_once)); do wait -n; done
    start_survey "$node"
done
wait
release

# First alone, so that nodes which share a fault cannot vouch for each other.
passed=()
for node in "${opened[@]}"; do
    if [[ -f $folder/$node.h5 ]]; then
        "$BWSURVEY" check "$folder/$node.h5" "${judging[@]}" >&2
        sift "$folder/$node.h5" "" "$node"
    else
        not_resumed 3 "$node" "its survey failed; $folder/$node.log ends:"
        tail -n 8 "$folder/$node.log" >&2
    fi
done
((${#passed[@]})) || exit "$exit_code"

# Then among the baseline's hosts, which shows a node that lacks memory or a GPU even if it is new.
fleet=$folder/with-baseline.h5 nodes=("${passed[@]}") passed=() surveys=()
for node in "${nodes[@]}"; do surveys+=("$folder/$node.h5"); done
"$BWSURVEY" merge -o "$fleet" "$baseline" "${surveys[@]}" || exit 3
sift "$fleet" " beside the baseline's hosts in $fleet" "${nodes[@]}"
((${#passed[@]} == 0)) ||
    say "$(printf '%s\n' "${passed[@]}" | fold_hosts) passed; run the printed commands to end the drain"
check_nodes "$fleet" resume "${nodes[@]}"
exit "$exit_code"
