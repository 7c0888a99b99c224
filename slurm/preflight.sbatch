#!/bin/bash
# Surveys its allocation, and starts a job on the best NEED nodes. Ask for a few more than that:
#   sbatch -N 2010 -t 12:00:00 slurm/preflight.sbatch 2000 [OPTIONS OF srun] PROGRAM [ARGUMENT]...
# With "all" for NEED, the job starts on every sound node.
#SBATCH --job-name=preflight
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill

# A subshell, so that the program gets the environment that the job was submitted with.
choose_nodes() (
    SCRIPT=preflight
    OUTPUT=${OUTPUT:-bwsurvey-$SLURM_JOB_ID.h5}

    # sbatch runs a copy of this script, so look beside the original and the installed program too.
    original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p;T;q')
    original=$(realpath -q -- "${original%" $*"}")
    program=$(realpath -q -- "$(command -v "${BWSURVEY:-bwsurvey}")")
    # shellcheck source=slurm/bwsurvey-common.sh
    PATH=${0%/*}:${original%/*}:${program%/*}/../share/bwsurvey/slurm:$PATH \
        source bwsurvey-common.sh || exit 2

    need=${1#all}
    if [[ $# -lt 2 || ! $1 =~ ^(all|[1-9][0-9]{0,8})$ ]] || ((${need:-1} > SLURM_JOB_NUM_NODES)); then
        stop 2 "usage: sbatch -N NODES preflight.sbatch NEED PROGRAM..., with NEED from 1 to NODES, or 'all'"
    fi
    case ${SURVEY_NETWORK:-yes} in
    yes) ((SLURM_JOB_NUM_NODES > 1)) && network=--network || network='' ;;
    no) network='' ;;
    *) stop 2 "SURVEY_NETWORK is '$SURVEY_NETWORK', not yes or no" ;;
    esac

    # A requeued job keeps its number, and must not go by its last allocation's survey.
    ((${SLURM_RESTART_COUNT:-0} == 0)) || OUTPUT=${OUTPUT%.h5}-$SLURM_RESTART_COUNT.h5

    # shellcheck disable=SC2119 # the arguments are the program's
    set_judging
    # One rank a node, whatever layout the job itself asked for. A survey cut short still ranks nodes.
    SLURM_NTASKS_PER_NODE=1 survey --profile quick ${network:+"$network"} "${judging[@]}" >&2
    "$BWSURVEY" pick "$OUTPUT" ${need:+--need "$need"} "${judging[@]}"
)

# Slurm worked these out for all the nodes, spares included.
unset SLURM_NTASKS SLURM_NPROCS

nodes=$(choose_nodes "$@") || exit
echo "preflight: starting on $nodes" >&2
exec srun --nodes="$(scontrol show hostnames "$nodes" | wc -l)" --nodelist="$nodes" "${@:2}"
