#!/usr/bin/env bash
# Usage: bench/build_time.sh BEFORE AFTER [RULE_FILE]
# For each git revision, times scripts/start in a clean clone, and then a rebuild after one rule is edited.
# It uses no ccache and installs nothing, so run scripts/build once first. The machine should be otherwise idle.
set -euo pipefail
(($# == 2 || $# == 3)) || {
  echo "Usage: bench/build_time.sh BEFORE AFTER [RULE_FILE]" >&2
  exit 2
}
project=$(git -C "$(dirname "${BASH_SOURCE[0]}")" rev-parse --show-toplevel)
rule=${3:-src/analysis/rules/host_stall.cpp}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CMAKE_CXX_COMPILER_LAUNCHER="" DISPATCHPROBE_SETUP=none LC_ALL=C TIMEFORMAT='%R %U %S'

# timed NAME COMMAND...: keeps its wall, user and system seconds in the file NAME.
timed() {
  { time "${@:2}" &>"$scratch/log"; } 2>"$scratch/$1" && return
  tail -n 30 "$scratch/log" >&2
  exit 1
}

# measure SIDE COMMIT
measure() {
  git clone --quiet --no-checkout "$project" "$scratch/$1"
  git -C "$scratch/$1" checkout --quiet --detach "$2"
  timed "$1.start" "$scratch/$1/scripts/start"
  echo "// edited" >>"$scratch/$1/$rule"
  timed "$1.rebuild" cmake --build "$scratch/$1/build" --parallel "$(nproc)"
}

before=$(git -C "$project" rev-parse --verify "$1^{commit}")
after=$(git -C "$project" rev-parse --verify "$2^{commit}")
measure before "$before"
measure after "$after"
for step in start rebuild; do
  paste "$scratch/before.$step" "$scratch/after.$step" | awk -v step="$step" '{
    printf "%-8s %.1f s, then %.1f s: %.2fx. Processor time: %.1f s, then %.1f s: %.2fx\n",
      step, $1, $4, $4 / $1, $2 + $3, $5 + $6, ($5 + $6) / ($2 + $3) }'
done
