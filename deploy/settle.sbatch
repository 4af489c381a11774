#!/bin/bash
# Runs one model on every node of a Slurm allocation. The arguments are those of `settle run`:
#
#   sbatch --nodes 8 --time 2:00:00 deploy/settle.sbatch model.settle --within 0.01% --state model.state
#
# The nodes need `settle` on their PATH, and the key: a shared home has it, or else set SETTLE_KEY_FILE.
# With --state, a job that is requeued or submitted again goes on from where it stopped.
#SBATCH --job-name=settle
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --no-kill
set -euo pipefail

port=${SETTLE_PORT:-$((20000 + SLURM_JOB_ID % 10000))}
first=$(scontrol show node "$SLURMD_NODENAME" | grep -o 'NodeAddr=[^ ]*')
key=(--key-file "${SETTLE_KEY_FILE:-}")

# The nodes end with the job, which outlives any of them.
srun --no-kill --kill-on-bad-exit=0 --wait=0 --cpu-bind=none --output="settle-$SLURM_JOB_ID-nodes.log" \
  settle node --listen 0.0.0.0:0 --join "${first#NodeAddr=}:$port" "${key[@]}" &
exec settle run "$@" --listen "0.0.0.0:$port" --workers 0 "${key[@]}"
