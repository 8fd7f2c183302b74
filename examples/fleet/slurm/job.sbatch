#!/usr/bin/env bash
#SBATCH --job-name=checked
#SBATCH --gres=gpu:1
# Checks the job's GPUs on every node, and runs the command only if no node fails or stands out.
# Usage: sbatch --nodes=8 job.sbatch COMMAND...
# The folder that the job starts in must be shared between its nodes. CHECK_OPTIONS may add --baseline or --limits.
set -euo pipefail
# A requeued job keeps its id, and must not be judged by the nodes that it had before.
results=check-$SLURM_JOB_ID${SLURM_RESTART_COUNT:+.$SLURM_RESTART_COUNT}
mkdir -p "$results"
scontrol show hostnames "$SLURM_JOB_NODELIST" >"$results/nodes.txt"

# A node that fails or dies is for `fleet` to report, with all the others. Each node expands its own name.
# shellcheck disable=SC2016
srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --kill-on-bad-exit=0 sh -c \
  'dispatchprobe check $CHECK_OPTIONS --node "$SLURMD_NODENAME" --format json -o "$0/$SLURMD_NODENAME.json"' \
  "$results" >/dev/null || true
dispatchprobe fleet "$results" --expect "$results/nodes.txt"

exec srun "$@"
