# shellcheck shell=bash
# For the scripts beside it, whose first argument is a build folder with the tests built. They run the product against
# the tests' stand-in driver, so they need no GPU.
set -euo pipefail
build=$(realpath "${1:?name a build folder}")
examples=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../examples/fleet")
work=$(mktemp -d)
export examples PATH=$build:$PATH LD_LIBRARY_PATH=$build/stand-in-driver
cd "$work"

expect() { # WHAT, then a command that succeeds if it holds
  local what=$1
  shift
  "$@" || { echo "FAILED: $what. Its files are in $work." >&2 && exit 1; }
  echo "ok  $what"
}

exits_with() { # STATUS, then a command
  local status=0
  "${@:2}" >>commands.log 2>&1 || status=$?
  [[ $status == "$1" ]]
}

# The stand-in's launches block. With these two probes skipped, it passes.
printf '[async-launch]\nskip = true\n[concurrent-streams]\nskip = true\n' >limits.toml
