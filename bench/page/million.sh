#!/usr/bin/env bash
# Usage: bench/page/million.sh DISPATCHPROBE
# Makes pages of a million GPU operations, and fails unless each is under 10 MiB, opens within 2 s, pans smoothly and
# says what it has merged. It needs 2 GB in TMPDIR, and DISPATCHPROBE_CORPUS.
set -euo pipefail
product=$(realpath "${1:?name the dispatchprobe executable}")
readback=$(realpath "${DISPATCHPROBE_CORPUS:?name the folder that holds planted/readback.sqlite.gz}/planted/readback.sqlite.gz")
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
"$root/scripts/page-check" --install
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

PYTHONPATH=$root/bench python3 - "$readback" <<'PYTHON'
import sys
from pathlib import Path

import large_traces

large_traces.write_kineto(Path("kineto.json"), 3_000_000)
large_traces.repeat_export(Path(sys.argv[1]), Path("nsight.sqlite"), 2_600_000)
PYTHON

count_operations='
import json, sys
totals = json.load(sys.stdin)["totals"]
count = totals["kernels"] + totals["copies"] + totals["memsets"]
print(f"{sys.argv[1]}: {count:,} operations")
sys.exit(count < 1_000_000)'
for trace in kineto.json nsight.sqlite; do
  "$product" analyze "$trace" --format json --html "${trace%.*}.html" | python3 -c "$count_operations" "$trace"
done
"$product" diff kineto.json nsight.sqlite --html diff.html >/dev/null
"$product" demo blocked-queue --html demo.html >/dev/null
node "$root/web/bench/large_page.js" demo.html kineto.html nsight.html diff.html
