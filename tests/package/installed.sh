#!/usr/bin/env bash
# Usage: installed.sh BUILD_FOLDER
# Installs a build outside the checkout, moves it, and uses it.
set -euo pipefail
build=$(realpath "$1")
# shellcheck source=tests/package/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"

expect "" cmake --install "$build" --prefix "$scratch/first"
mv first "moved here"
check_installation "$scratch/moved here"

expect "" cmake -S "moved here/share/doc/dispatchprobe/examples/api" -B example -G Ninja \
  -DCMAKE_PREFIX_PATH="$scratch/moved here"
expect "" cmake --build example
problems=$(example/list_problems "$tests/../src/jobs/demos/blocked-queue.dprobe") && fail "the example found no problem"
[[ $problems == *copy-queue-blocking* ]] || fail "the example printed: $problems"

exported=$(nm --dynamic --defined-only --demangle "moved here"/lib*/libdispatchprobe.so)
if grep -vE 'dispatchprobe::v1::|__cxa_get_globals' <<<"$exported"; then fail "the API exports these too"; fi
