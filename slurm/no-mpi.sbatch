#!/bin/bash
# For when MPI does not start, because some node hangs before or in MPI_Init. Every node surveys
# itself, the files are merged, and a node that left none is recorded as missing:
#   sbatch -p PARTITION -N 64 slurm/no-mpi.sbatch [OPTIONS OF bwsurvey run]
# The starts are not synchronised between nodes, and suspects are retested only with --retest-all
# or --baseline.
#SBATCH --job-name=bwsurvey
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --ntasks-per-node=1
#SBATCH --time=20
#SBATCH --no-kill
#SBATCH --no-requeue

SCRIPT=no-mpi.sbatch
OUTPUT=${OUTPUT:-bwsurvey-$SLURM_JOB_ID.h5}

# sbatch runs a copy of this script, so look beside the original and the installed program too.
original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p;T;q')
original=$(realpath -q -- "${original%" $*"}")
program=$(realpath -q -- "$(command -v "${BWSURVEY:-bwsurvey}")")
# shellcheck source=slurm/bwsurvey-common.sh
PATH=${0%/*}:${original%/*}:${program%/*}/../share/bwsurvey/slurm:$PATH \
    source bwsurvey-common.sh || exit 2

# Seconds that the other nodes get, once the first has finished.
STRAGGLER_TIMEOUT=${PATIENCE:-${STRAGGLER_TIMEOUT:-300}}
set_judging "$@"

# The journals of the MPI survey that failed may be there, and are not read.
[[ ! -e $OUTPUT ]] || refuse_old_output
parts=$(mktemp -d "$OUTPUT.parts-XXXXXX") || exit 2
# Two tasks on a node would measure each other.
SLURM_NTASKS_PER_NODE=1 srun_whole_nodes "--mpi=none --no-kill --kill-on-bad-exit=0 --wait=$STRAGGLER_TIMEOUT" \
    "$BWSURVEY" run --no-mpi -o "$parts/%h.h5" "$@" "${judging[@]}"
"$BWSURVEY" merge -o "$OUTPUT" --expect-hosts "$SLURM_JOB_NODELIST" "$parts" || exit
rm -r "$parts"
"$BWSURVEY" check "$OUTPUT" "${judging[@]}"
[[ $(outcome_of "$OUTPUT") != empty ]] || stop 3 "nothing was measured; $OUTPUT has the reasons"
