#!/bin/bash
# Surveys every node of its allocation into one file:
#   sbatch -p PARTITION -N 64 slurm/survey.sbatch [OPTIONS OF bwsurvey run]
#SBATCH --job-name=bwsurvey
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --ntasks-per-node=1
#SBATCH --time=20

BWSURVEY=${BWSURVEY:-bwsurvey}
OUTPUT=${OUTPUT:-bwsurvey-$SLURM_JOB_ID.h5}
MPI=${MPI:-pmix}

# The last two keep srun from ending the root rank, which writes the file, when another rank ends.
srun --mpi="$MPI" --wait=0 --kill-on-bad-exit=0 "$BWSURVEY" run -o "$OUTPUT" "$@"

# Once a rank has died the exit status is the launcher's, so go by the file.
if [[ ! -f $OUTPUT && -d $OUTPUT.journals ]]; then
    "$BWSURVEY" merge -o "$OUTPUT" "$OUTPUT.journals"
fi
[[ -f $OUTPUT ]]
