#!/usr/bin/env bash
# Starts a service only on a machine that dispatches as it did when it was known to be good.
# Usage: deploy.sh BASELINE COMMAND...
# Make the baseline once, on a healthy and idle machine: dispatchprobe check --save BASELINE
set -euo pipefail
if [[ $# -lt 2 ]]; then
  echo "Usage: deploy.sh BASELINE COMMAND..." >&2
  exit 2
fi
baseline=$1
shift

status=0
dispatchprobe check --baseline "$baseline" --if-busy wait --timeout 2min || status=$?
case $status in
  0) exec "$@" ;;
  1) echo "Not deploying: this machine fails the probes above." >&2 ;;
  3) echo "Not deploying: this machine has no usable GPU." >&2 ;;
  *) echo "Not deploying: the check did not finish." >&2 ;;
esac
exit "$status"
