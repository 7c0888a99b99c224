# shellcheck shell=bash
# What the scripts beside this file share. They source it.

say() {
    echo "${SCRIPT:-bwsurvey}: $*" >&2
}

# stop EXIT_CODE MESSAGE
stop() {
    say "$2"
    exit "$1"
}

# Takes each setting that the environment lacks from the site's file, and nothing else from it.
read_site_file() {
    local file=${BWSURVEY_CONF:-/etc/bwsurvey/bwsurvey.conf} name settings
    [[ ${BWSURVEY_CONF:-} || -e $file ]] || return 0
    settings=$(
        set -e
        # shellcheck source=/dev/null
        source "$file" >&2
        for name in BWSURVEY MPI BASELINE HOST_GROUPS TOLERANCE MAX_DRAIN SLURM_{BIN,CONF} \
            {START,STRAGGLER,BENCHMARK}_TIMEOUT BENCHMARK_DEVICES TIME_LIMIT STATES DEADLINE \
            DUE_AFTER_MINUTES KEEP_DAYS SURVEY_NETWORK CONTRACT_BASELINE; do
            [[ ! -v $name ]] || echo "[[ -v $name ]] || export $name=${!name@Q}"
        done
        echo :
    )
    [[ $settings ]] || stop 2 "cannot read the settings in $file"
    eval "$settings"
}

read_site_file
[[ -z ${SLURM_BIN:-} ]] || PATH=$SLURM_BIN:$PATH
# In PREFIX/share/bwsurvey/slurm, the program is PREFIX/bin/bwsurvey, whatever PATH holds.
prefix=$(realpath "${BASH_SOURCE[0]}")
prefix=${prefix%/share/bwsurvey/slurm/*}
[[ ${BWSURVEY:-} || ! -x $prefix/bin/bwsurvey ]] || BWSURVEY=$prefix/bin/bwsurvey
BWSURVEY=${BWSURVEY:-bwsurvey}
[[ -x $(command -v "$BWSURVEY") ]] || stop 2 "cannot find the program '$BWSURVEY'; set BWSURVEY to its full path"
MPI=${MPI-pmix} # empty leaves the site's MpiDefault

# set_judging [OPTIONS OF bwsurvey run]
# Sets `judging` to what hosts are held to. Those options win over the settings.
set_judging() {
    local -A given=([--baseline]=${BASELINE:-} [--groups]=${HOST_GROUPS:-} [--tolerance]=${TOLERANCE:-})
    local name
    while (($#)); do
        case $1 in
        --baseline | --groups | --tolerance) given[$1]=$2 ;;
        --baseline=* | --groups=* | --tolerance=*) given[${1%%=*}]=${1#*=} ;;
        esac
        shift
    done
    judging=()
    for name in --baseline --groups --tolerance; do
        [[ -z ${given[$name]} ]] || judging+=("$name" "${given[$name]}")
    done
}

# Called from inside a job, as by scrontab, srun and salloc would otherwise take its settings.
forget_own_job() {
    local name
    for name in "${!SLURM_@}" SRUN_CPUS_PER_TASK; do
        [[ $name == SLURM_CONF* || $name == SLURM_BIN ]] || unset "$name"
    done
}

# count_gpus GRES: of a list as Slurm prints it, such as gpu:a100:2(S:0),gpu:t4:1(S:1),shard:8
count_gpus() {
    local rest=,$1, total=0
    while [[ $rest =~ ,gpu(:[^,\(]*)?:([0-9]+)([,\(].*) ]]; do
        ((total += BASH_REMATCH[2]))
        rest=${BASH_REMATCH[3]}
    done
    echo "$total"
}

# Joins the names or host lists on its input. In pieces, since Linux limits one argument to 128 KiB.
fold_hosts() (
    set -o pipefail
    xargs -r -n 1000 | tr ' ' , | xargs -r -n 1 scontrol show hostlist | paste -sd ,
)

count_hosts() {
    scontrol show hostnames "$1" | wc -l
}

# Prints a line with the list of the job's nodes that have no GPU, and a line for the others: their
# list, and the option of srun that asks for all their GPUs.
gpu_requests() {
    local -A nodes_with=()
    local nodes gres gpus total=0 has_several_types=''
    # An array's last job is listed together with all its others.
    while read -r nodes gres; do
        nodes_with[$(count_gpus "$gres")]+="$nodes "
        [[ ,$gres != *,gpu*,gpu* ]] || has_several_types=yes
    done < <(scontrol --details show job "$SLURM_JOB_ID" |
        sed -nE "/^JobId=$SLURM_JOB_ID /,/^$/s/^ *Nodes=([^ ]+) CPU_IDs=.* GRES=/\1 /p")
    # First, since Slurm 22.05 refuses a step with GPUs while as many nodes without any are free.
    [[ -z ${nodes_with[0]} ]] || fold_hosts <<<"${nodes_with[0]}"
    unset 'nodes_with[0]'

    for gpus in "${!nodes_with[@]}"; do
        total=$((total + gpus * $(count_hosts "$(fold_hosts <<<"${nodes_with[$gpus]}")")))
    done
    # Slurm 22.05 holds a step's --gres to the count of one type of GPU on one of the nodes.
    if ((${#nodes_with[@]} > 1)) || [[ $has_several_types ]]; then
        echo "$(fold_hosts <<<"${nodes_with[*]}") --gpus=$total"
    elif ((total)); then
        echo "$(fold_hosts <<<"${nodes_with[*]}") --gres=gpu:$gpus"
    fi
}

# srun_whole_nodes "SRUN OPTIONS" PROGRAM [ARGUMENT]...
# A step on all the cores and GPUs of every node of the job, with the job's tasks per node, or one.
#
# The GPUs that come with --exclusive reach only a step that asks for them, and such a step cannot
# include a node that has none. Those nodes are another component, in the same MPI_COMM_WORLD.
srun_whole_nodes() (
    local options requests request nodes gpu_option count step=() tasks=${SLURM_NTASKS_PER_NODE:-1}
    read -ra options <<<"$1"
    shift
    mapfile -t requests < <(gpu_requests)
    ((${#requests[@]})) || stop 3 "scontrol lists no nodes for job $SLURM_JOB_ID"

    # srun would take these from the job, and give each task only a share of its node.
    unset SLURM_{NTASKS,NPROCS,NTASKS_PER_{GPU,TRES},CPUS_PER_{TASK,GPU},EXACT,EXCLUSIVE} \
        SLURM_{GPUS,GPUS_PER_{NODE,SOCKET,TASK},GRES,STEP_GRES,GPU_BIND,TRES_{BIND,PER_TASK}} \
        SRUN_CPUS_PER_TASK

    for request in "${requests[@]}"; do
        read -r nodes gpu_option <<<"$request"
        count=$(count_hosts "$nodes")
        ((${#step[@]} == 0)) || step+=(:)
        ((${#requests[@]} == 1)) || step+=(--nodelist="$nodes")
        step+=(--nodes="$count" --ntasks=$((tasks * count)) --ntasks-per-node="$tasks")
        step+=(${gpu_option:+"$gpu_option"} "${options[@]}" "$@")
    done
    exec srun "${step[@]}"
)

# mpi_step PROGRAM [ARGUMENT]...
# The root rank writes the file, so it must outlive another rank's end and another node's failure.
mpi_step() {
    srun_whole_nodes "${MPI:+--mpi=$MPI} --wait=0 --kill-on-bad-exit=0 --no-kill" "$@"
}

# Whatever is found under these names afterwards is taken for this job's result.
refuse_old_output() {
    [[ ! -e $OUTPUT ]] || stop 2 "$OUTPUT exists; set OUTPUT to another name"
    [[ -z $(ls -A "$OUTPUT.journals" 2>/dev/null) ]] ||
        stop 2 "$OUTPUT.journals is left from an earlier survey; merge or remove it, or set OUTPUT"
}

# Tells a file from one that replaces it. Empty where there is none.
identity() {
    stat --dereference --format='%i %y' "$1" 2>/dev/null
}

# Prints empty, stopped or finished.
outcome_of() {
    "$BWSURVEY" show "$1" --get outcome || echo empty
}

# survey [OPTIONS OF bwsurvey run]
# Surveys the job's nodes into $OUTPUT, and exits unless it leaves a new file there. Returns 3 where
# that file has no measurements or the survey was cut short. A node that fails is only a result.
survey() {
    local old status
    if [[ " $* " == *" --force "* ]]; then
        rm -f -- "$OUTPUT.journals"/*.journal || exit 2
    else
        refuse_old_output
    fi
    old=$(identity "$OUTPUT")

    mpi_step "$BWSURVEY" run -o "$OUTPUT" "$@"
    status=$?

    # Once a rank has died the exit status is the launcher's, so go by the file.
    if [[ $(identity "$OUTPUT") == "$old" ]]; then
        if [[ ! -d $OUTPUT.journals ]] || ! "$BWSURVEY" merge --force -o "$OUTPUT" "$OUTPUT.journals"; then
            stop $((status == 2 ? 2 : 3)) "the survey did not write $OUTPUT"
        fi
        say "the survey died; $OUTPUT has what was in its journals"
        return 3
    fi
    case $(outcome_of "$OUTPUT") in
    finished) return 0 ;;
    stopped) say "the survey was cut short; $OUTPUT has what was measured until then" ;;
    *) say "nothing was measured; $OUTPUT has the reasons" ;;
    esac
    return 3
}
