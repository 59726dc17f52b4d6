#!/bin/sh
# One shard of a study for each task of a Slurm job array:
#
#     sbatch --array=1-8 scripts/slurm/study.sbatch CONFIG.toml FOLDER
#
# Task I measures into FOLDER/shard-I. To resume some of them, give their numbers and the size of the whole array:
#
#     sbatch --array=3,5 scripts/slurm/study.sbatch CONFIG.toml FOLDER 8
#
# When all have ended:  experiment merge FOLDER/merged FOLDER/shard-*
# EXPERIMENT names the binary, if it is not on the PATH. Every task must run the same one.
#
#SBATCH --job-name=shoreline
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --requeue
#SBATCH --output=shoreline-%A-%a.log
set -eu

usage='usage: sbatch --array=1-N study.sbatch CONFIG.toml FOLDER [N]'
config=${1:?$usage}
folder=${2:?$usage}
index=${SLURM_ARRAY_TASK_ID:?$usage}
count=${3:-$SLURM_ARRAY_TASK_MAX}

exec "${EXPERIMENT:-experiment}" "$config" --shard "$index/$count" --output "$folder/shard-$index"
