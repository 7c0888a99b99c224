#!/bin/bash
# Surveys its allocation by STREAM's run rules, and holds the result to a contract. The job exits as
# `accept` does, and leaves the survey with its report in text and JSON:
#   sbatch -p PARTITION -w NODES slurm/acceptance.sbatch RULES.csv [OPTIONS OF bwsurvey run]
#SBATCH --job-name=bwsurvey-acceptance
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --ntasks-per-node=1
#SBATCH --time=60
#SBATCH --no-requeue

BWSURVEY=${BWSURVEY:-bwsurvey}
OUTPUT=${OUTPUT:-acceptance-$SLURM_JOB_ID.h5}
MPI=${MPI:-pmix}

rules=$1
if [[ ! -f $rules || ! -r $rules ]]; then
    echo "acceptance: the first argument must be a readable rules file, not '$rules'" >&2
    exit 2
fi
if [[ -e $OUTPUT ]]; then
    echo "acceptance: $OUTPUT exists; set OUTPUT to another name" >&2
    exit 2
fi

srun --mpi="$MPI" --wait=0 --kill-on-bad-exit=0 \
    "$BWSURVEY" run --profile acceptance -o "$OUTPUT" "${@:2}"

# Once a rank has died the exit status is the launcher's, so go by the file.
if [[ ! -f $OUTPUT && -d $OUTPUT.journals ]]; then
    "$BWSURVEY" merge -o "$OUTPUT" "$OUTPUT.journals"
fi
[[ -f $OUTPUT ]] || exit 3

"$BWSURVEY" accept "$OUTPUT" --rules "$rules" --format json >"${OUTPUT%.h5}.json" 2>/dev/null
set -o pipefail
"$BWSURVEY" accept "$OUTPUT" --rules "$rules" | tee "${OUTPUT%.h5}.txt"
