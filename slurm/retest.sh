#!/bin/bash
# Surveys nodes that bwsurvey drained, and prints the commands that resume those which are sound
# again. The nodes stay drained until those are run. It needs a Slurm administrator:
#   slurm/retest.sh HOSTS BASELINE [OPTIONS OF bwsurvey run] | sh
#
# Slurm starts no job on a drained node, and srun --no-allocate gets one core and no GPU. So a node
# is reserved for this user, resumed, and drained again as soon as the survey's job has it.

SCRIPT=retest.sh
OUTPUT=${OUTPUT:-bwsurvey-retest-$(date -u +%Y%m%d-%H%M%S)} # a new folder, which the nodes can write
HOST_GROUPS=${HOST_GROUPS:-}  # a file for check --groups
TOLERANCE=${TOLERANCE:-}      # for check --tolerance
PEERS=${PEERS:-}              # idle, healthy nodes to be the other end of run --network
TIME_LIMIT=${TIME_LIMIT:-20}  # minutes, for one node
PATIENCE=${PATIENCE:-300}     # seconds that Slurm gets to start a node's job
readonly AT_ONCE=32

here=$(dirname "$(realpath "$0")")
# shellcheck source=slurm/bwsurvey-common.sh
source "$here/bwsurvey-common.sh" || exit 2
export BWSURVEY
forget_own_job

[[ $# -ge 2 && $1 != -* ]] || stop 2 "usage: retest.sh HOSTS BASELINE [OPTIONS OF bwsurvey run]"
baseline=$2 options=("${@:3}") folder=$OUTPUT
judging=(--baseline "$baseline" ${HOST_GROUPS:+--groups "$HOST_GROUPS"} ${TOLERANCE:+--tolerance "$TOLERANCE"})
reservation=bwsurvey-retest-$(date +%s)-$$
exit_code=0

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

start_survey() {
    local node=$1 partition mpi=none
    # Asked again, since a node may have waited long for its turn.
    is_ours_to_retest "$node" || return
    printf '%s\n' "$reason" >"$folder/$node.reason" || exit 3
    partition=$(sinfo --all --noheader --nodes="$node" --format='%a %R' | sed -n 's/^up //p;T;q')
    ((${#peers[@]} == 0)) || mpi=$MPI
    opened+=("$node")
    scontrol update NodeName="$node" State=RESUME || exit 3
    # shellcheck disable=SC2016 # expanded inside the allocation
    OUTPUT=$folder/$node.h5 MPI=$mpi salloc --job-name=bwsurvey-retest --immediate="$PATIENCE" \
        --reservation="$reservation" --partition="${SALLOC_PARTITION:-$partition}" \
        --nodelist="$node${PEERS:+,$PEERS}" --nodes=$((1 + ${#peers[@]})) --ntasks-per-node=1 \
        --exclusive --mem=0 --time="$TIME_LIMIT" --no-kill \
        bash -c 'drain_again "$1" "$2" && exec bash "${@:3}"' - "$node" "$folder" \
        "$here/survey.sbatch" "${options[@]}" </dev/null &>"$folder/$node.log" &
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
    scontrol delete ReservationName="$reservation" || stop 3 "could not delete the reservation $reservation"
    trap - INT TERM HUP
}

# check_nodes SURVEY FORMAT NODE...
check_nodes() {
    local node
    for node in "${@:3}"; do
        echo "$node $(<"$folder/$node.reason")"
    done | "$BWSURVEY" check "$1" "${judging[@]}" --reasons /dev/stdin --format "$2" 2>/dev/null
}

# sift SURVEY WHERE NODE...
# Adds to `passed` the nodes that the survey would resume, and says what keeps the others drained.
sift() {
    local -A waiting=()
    local node action shown_by reason
    for node in "${@:3}"; do waiting[$node]=yes; done
    while IFS=$'\t' read -r node action _ shown_by reason; do
        [[ ${waiting[$node]} ]] || continue
        waiting[$node]=''
        case $action in
        resume) passed+=("$node") ;;
        drain) not_resumed 1 "$node" "it is still faulty$2: $reason" ;;
        *) not_resumed 3 "$node" "it is not shown to be sound$2: $reason. The retest needs $shown_by" ;;
        esac
    done < <(check_nodes "$1" actions "${@:3}")
    for node in "${@:3}"; do
        [[ -z ${waiting[$node]} ]] || not_resumed 3 "$node" "$1 has no verdict on it"
    done
}

# Everything is checked before a node is touched.
[[ $PATIENCE =~ ^[1-9][0-9]*$ ]] || stop 2 "PATIENCE is '$PATIENCE', not a number of seconds"
"$BWSURVEY" check "$baseline" "${judging[@]:2}" --format hostlist >/dev/null
[[ $? == [013] ]] || stop 2 "cannot judge against the baseline $baseline"
if [[ " ${options[*]}" != *" --profile"* ]]; then
    # A probe that the baseline lacks would leave the node unjudged.
    profile=$("$BWSURVEY" show "$baseline" --get profile)
    options+=(${profile:+--profile "$profile"})
fi

mapfile -t peers < <([[ -z $PEERS ]] || scontrol show hostnames "$PEERS")
[[ -z $PEERS || ${#peers[@]} != 0 ]] || stop 2 "PEERS is '$PEERS', which names no host"
[[ $PEERS || " ${options[*]} " != *" --network "* ]] || stop 2 "--network needs PEERS, such as PEERS='cn[1-2]'"
for node in "${peers[@]}"; do
    look_at "$node"
    [[ $state == idle ]] || stop 3 "the peer $node is ${state:-unknown to Slurm}, and must be idle"
done

mapfile -t hosts < <(scontrol show hostnames "$1")
((${#hosts[@]})) || stop 2 "'$1' names no host"
scontrol ping >/dev/null || stop 3 "Slurm's controller does not answer"
nodes=()
while read -r node; do
    is_ours_to_retest "$node" && nodes+=("$node")
done < <(for host in "${hosts[@]}"; do node_named "$host"; done | sort -uV)
((${#nodes[@]})) || exit "$exit_code"

mkdir -- "$folder" || stop 2 "set OUTPUT to a folder that does not exist yet"
# MAINT keeps out the jobs of other reservations too. It has no end, since a node that is left
# resumed by a script that was killed must still get no job.
scontrol create reservation ReservationName="$reservation" StartTime=now Duration=infinite \
    Users="$(id -un)" Flags=MAINT,IGNORE_JOBS \
    Nodes="$(printf '%s\n' "${nodes[@]}" "${peers[@]}" | fold_hosts)" >/dev/null ||
    stop 3 "could not reserve the nodes, which takes a Slurm administrator"
opened=()
trap release EXIT
trap 'stop 3 "interrupted; the nodes stay drained"' INT TERM HUP

say "surveying $(printf '%s\n' "${nodes[@]}" | fold_hosts) into $folder"
# The peers serve one node at a time.
((${#peers[@]})) && at_once=1 || at_once=$AT_ONCE
for node in "${nodes[@]}"; do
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
fleet=$folder/with-baseline.h5 nodes=("${passed[@]}") surveys=()
for node in "${nodes[@]}"; do surveys+=("$folder/$node.h5"); done
"$BWSURVEY" merge -o "$fleet" "$baseline" "${surveys[@]}" || exit 3
sift "$fleet" " beside the baseline's hosts in $fleet" "${nodes[@]}"
check_nodes "$fleet" resume "${nodes[@]}"
exit "$exit_code"
