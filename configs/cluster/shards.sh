#!/bin/bash
# An array job for any scheduler: each task does one shard, and the last to finish writes the report.
#
#   sbatch --array=1-8 shards.sh CONFIG 8            Slurm
#   qsub -t 1-8 -cwd shards.sh CONFIG 8              Grid Engine
#   bsub -J "corrface[1-8]" ./shards.sh CONFIG 8     LSF
#
# First run `corrface run CONFIG --dry-run` on a node with a network: it fetches the data and checks the config.
set -euo pipefail
shard=${SLURM_ARRAY_TASK_ID:-${SGE_TASK_ID:-${PBS_ARRAY_INDEX:-${LSB_JOBINDEX:?not in an array job}}}}
exec corrface run "$1" --shard "$shard/$2" "${@:3}"
