#!/bin/bash
# A Slurm Prolog. When it fails, Slurm drains the node and requeues the job.
# An unreadable baseline or limits file fails it too, so try a change to either on one node first.
# Slurm gives it no PATH, and sets CUDA_VISIBLE_DEVICES to the job's GPUs, so other jobs' GPUs are left alone.
set -eu
: "${DISPATCHPROBE:=/usr/local/bin/dispatchprobe}" "${SETTINGS:=/etc/dispatchprobe}" "${RESULTS:=/var/log/dispatchprobe}"
[[ -n ${SLURM_JOB_GPUS:-} ]] || exit 0
export CUDA_DEVICE_ORDER=PCI_BUS_ID # the order in which Slurm numbers them

options=()
[[ ! -f $SETTINGS/baseline.json ]] || options+=(--baseline "$SETTINGS/baseline.json")
[[ ! -f $SETTINGS/limits.toml ]] || options+=(--limits "$SETTINGS/limits.toml")
/bin/mkdir -p "$RESULTS"
exec "$DISPATCHPROBE" check "${options[@]}" --if-busy skip --node "$SLURMD_NODENAME" \
  --format json -o "$RESULTS/$SLURMD_NODENAME-gpu$SLURM_JOB_GPUS.json"
