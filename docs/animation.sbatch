#!/usr/bin/env bash
#SBATCH --job-name=rayfabric
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=1:00:00
#SBATCH --array=0-11
#
# sbatch animation.sbatch SCENE [FLAG...]
#
# Renders 120 frames into out/, ten to a job. Submit it again after a failure or a time limit: finished frames are
# skipped, and a frame that was cut short continues from its checkpoint.
frames_per_job=${FRAMES_PER_JOB:-10}
first=$((SLURM_ARRAY_TASK_ID * frames_per_job + 1))
last=$((first + frames_per_job - 1))

srun --kill-on-bad-exit=0 rayfabric render "$@" --frames "$first-$last" -o 'out/f-####.exr'
