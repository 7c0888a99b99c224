#!/bin/bash
# For when MPI does not start, because some node hangs before or in MPI_Init. Every node surveys
# itself, the files are merged, and a node that left none is recorded as missing:
#   sbatch -p PARTITION -N 64 slurm/no-mpi.sbatch [OPTIONS OF bwsurvey run]
# The starts are not synchronised between nodes, and suspects are not retested.
#SBATCH --job-name=bwsurvey
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --ntasks-per-node=1
#SBATCH --time=20
#SBATCH --no-kill

BWSURVEY=${BWSURVEY:-bwsurvey}
OUTPUT=${OUTPUT:-bwsurvey-$SLURM_JOB_ID.h5}
PATIENCE=${PATIENCE:-300} # seconds that the other nodes get, once the first has finished

parts=$(mktemp -d "$OUTPUT.parts-XXXXXX") || exit
srun --mpi=none --no-kill --kill-on-bad-exit=0 --wait="$PATIENCE" \
    "$BWSURVEY" run --no-mpi -o "$parts/%h.h5" "$@"
"$BWSURVEY" merge -o "$OUTPUT" --expect-hosts "$SLURM_JOB_NODELIST" "$parts" || exit
rm -r "$parts"
"$BWSURVEY" check "$OUTPUT"
[[ -f $OUTPUT ]]
