#!/bin/bash
# Surveys every node of its allocation into one file:
#   sbatch -p PARTITION -N 64 slurm/survey.sbatch [OPTIONS OF bwsurvey run]
#SBATCH --job-name=bwsurvey
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --ntasks-per-node=1
#SBATCH --time=20
#SBATCH --no-kill
#SBATCH --no-requeue

SCRIPT=survey.sbatch
OUTPUT=${OUTPUT:-bwsurvey-$SLURM_JOB_ID.h5}

# sbatch runs a copy of this script, so look beside the original and the installed program too.
original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p;T;q')
original=$(realpath -q -- "${original%" $*"}")
program=$(realpath -q -- "$(command -v "${BWSURVEY:-bwsurvey}")")
# shellcheck source=slurm/bwsurvey-common.sh
PATH=${0%/*}:${original%/*}:${program%/*}/../share/bwsurvey/slurm:$PATH \
    source bwsurvey-common.sh || exit 2

set_judging "$@"
survey "$@" "${judging[@]}"
