#!/usr/bin/env bash
# Usage: bench/page/million.sh DISPATCHPROBE
# Makes the page of a million kernels, and fails unless it is under 10 MiB, opens within 2 s, pans smoothly and says
# what it has merged. Use a Release build and an idle machine, with 1.5 GB free in TMPDIR.
set -euo pipefail
product=$(realpath "${1:?name the dispatchprobe executable}")
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
"$root/scripts/page-check" --install
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Each kernel comes with a call and an operator.
PYTHONPATH=$root/bench python3 -c '
import large_traces, pathlib
large_traces.write_kineto(pathlib.Path("million.json"), 3_000_000)'
"$product" analyze million.json --html million.html >/dev/null
"$product" demo blocked-queue --html demo.html >/dev/null
node "$root/web/bench/large_page.js" demo.html million.html
