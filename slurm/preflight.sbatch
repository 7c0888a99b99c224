#!/bin/bash
# Surveys its allocation, and starts a job on the best NEED nodes. Ask for a few more than that:
#   sbatch -N 2010 -t 12:00:00 slurm/preflight.sbatch 2000 [OPTIONS OF srun] PROGRAM [ARGUMENT]...
#SBATCH --job-name=preflight
#SBATCH --exclusive
#SBATCH --mem=0

BWSURVEY=${BWSURVEY:-bwsurvey}
OUTPUT=${OUTPUT:-bwsurvey-$SLURM_JOB_ID.h5}
MPI=${MPI:-pmix}
BASELINE=${BASELINE:-} # an earlier survey to compare with as well

if [[ $# -lt 2 || ! $1 =~ ^[1-9][0-9]*$ ]] || (($1 > SLURM_JOB_NUM_NODES)); then
    echo "usage: sbatch -N NODES preflight.sbatch NEED PROGRAM..., with NEED from 1 to NODES" >&2
    exit 2
fi
need=$1
shift

# Slurm worked these out for all the nodes, spares included.
unset SLURM_NTASKS SLURM_NPROCS

# A requeued job keeps its number, and must not go by its last allocation's survey.
((${SLURM_RESTART_COUNT:-0} == 0)) || OUTPUT=${OUTPUT%.h5}-$SLURM_RESTART_COUNT.h5
if [[ -e $OUTPUT ]]; then
    echo "preflight: $OUTPUT exists; set OUTPUT to another name" >&2
    exit 2
fi

# One rank a node with all of its cores, whatever layout the job itself asked for.
env -u SLURM_CPUS_PER_TASK -u SRUN_CPUS_PER_TASK -u SLURM_TRES_PER_TASK \
    srun --mpi="$MPI" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --wait=0 \
    --kill-on-bad-exit=0 "$BWSURVEY" run --profile quick -o "$OUTPUT" >&2

# Once a rank has died the exit status is the launcher's, so go by the file.
if [[ ! -f $OUTPUT && -d $OUTPUT.journals ]]; then
    "$BWSURVEY" merge -o "$OUTPUT" "$OUTPUT.journals" >&2
fi
nodes=$("$BWSURVEY" pick "$OUTPUT" --need "$need" ${BASELINE:+--baseline "$BASELINE"}) || exit

echo "preflight: starting on $nodes" >&2
exec srun --nodes="$need" --nodelist="$nodes" "$@"
