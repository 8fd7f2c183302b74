#!/usr/bin/env bash
# Usage: tests/gpu/trace/check.sh DISPATCHPROBE WORK_DIR [CHECK...]
# Checks `trace` on a real GPU. It needs nvcc and python3; checks of a framework that is not installed are skipped.
# OLDER_TOOLKITS lists folders, parted by spaces, each with a libcupti.so.12 and an `endings` built by that toolkit.
# Programs, recordings, reports and logs stay in WORK_DIR.
set -uo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DISPATCHPROBE WORK_DIR [CHECK...]" >&2; exit 2; }
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
examples=$(realpath "$here/../../../examples")
probe=$(realpath "$1")
mkdir -p "$2" && cd "$2" || exit 2
shift 2
toolkit=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")
export XDG_CACHE_HOME=$PWD/cache XLA_PYTHON_CLIENT_PREALLOCATE=false
readonly skipped=77

build() {
  local source program
  for source in "$examples"/*.cu "$here"/*.cu; do
    program=$(basename "$source" .cu)
    [[ $program -nt $source ]] || nvcc -std=c++17 -O2 -g -L"$toolkit/lib" -o "$program" "$source" -ldl &
  done
  wait
}

# trace NAME ARGUMENT...: leaves NAME.dprobe and NAME.json.
trace() {
  timeout 300 "$probe" trace -o "$1.dprobe" --format json --report "$1.json" "${@:2}"
}

# holds NAME EXPRESSION: a Python expression over the report's keys, and its problems.
holds() {
  python3 - "$@" <<'PYTHON'
import json, sys
report = json.load(open(sys.argv[1] + ".json"))
problems = [finding for finding in report["findings"] if finding["level"] == "problem"]
if not eval(sys.argv[2], {**report, "problems": problems}):
    sys.exit(f"{sys.argv[1]}: not true: {sys.argv[2]}")
PYTHON
}

whole() { holds "$1" "totals['kernels'] == $2 and totals['complete'] and totals['skipped_records'] == 0"; }
needs() { python3 -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))" || exit "$skipped"; }

example() {
  local lines
  lines=$(grep -n '// the fault' "$examples/$1.cu" | cut -d: -f1 | paste -sd,)
  trace "$1" -- "./$1"
  trace "$1-stacks" --stacks -- "./$1"
  trace "$1-fixed" -- "./$1" --fixed
  holds "$1" "problems[0]['code'] == '${1//_/-}'"
  holds "$1-stacks" "problems[0]['sites'][0]['file'].endswith('$1.cu') and problems[0]['sites'][0]['line'] in [$lines]"
  holds "$1-fixed" "not problems"
}
check_launch_bound() { example launch_bound; }
check_sync_stall() { example sync_stall; }
check_alloc_stall() { example alloc_stall; }
check_host_stall() { example host_stall; }
check_pageable_copy() { example pageable_copy; }

check_callbacks() {
  trace callbacks -- ./scenarios callbacks
  holds callbacks "problems[0]['code'] == 'callback-stall'"
}

check_threads() {
  trace threads -- ./scenarios threads
  whole threads 8000
}

check_children() {
  trace children -- ./scenarios children
  whole children 300
}

check_reset() {
  trace reset -- ./scenarios reset
  whole reset 100
}

check_triggers() {
  trace profiler --capture-profiler -- ./scenarios marked
  trace range --capture-range wanted -- ./scenarios marked
  whole profiler 100
  whole range 40
}

check_graphs() {
  trace by-node -- ./scenarios graphs
  trace whole-graphs --graphs whole -- ./scenarios graphs
  whole by-node 200
  holds whole-graphs "totals['kernels'] == 0 and totals['busy_ns'] > 0"
}

check_rivals() {
  export LD_LIBRARY_PATH=$toolkit/lib:$toolkit/lib64:$toolkit/extras/CUPTI/lib64:${LD_LIBRARY_PATH:-}
  [[ $(trace rival-first -- ./scenarios rival-first) == 0 ]]
  [[ $(trace rival-later -- ./scenarios rival-later) == 39 ]]
  holds rival-first "'Another profiler' in str(warnings)"
  whole rival-later 20
}

check_duration() {
  trace duration --delay 1.5 --duration 0.5 -- sh -c './scenarios steady 4 && test -s duration.json'
  holds duration "totals['complete'] and totals['skipped_records'] == 0 and 4e8 < totals['busy_ns'] < 7e8"
}

check_killed() {
  local launched status=0
  launched=$(trace killed -- ./scenarios killed 3) || status=$?
  [[ $status == 137 ]]
  echo "launched $launched in 3 s"
  holds killed "not totals['complete'] and totals['kernels'] > $launched * 2 / 3"
}

check_awkward_calls() {
  local options status
  ./endings awkward >awkward.expected || [[ $? == 5 ]]
  for options in "" --stacks "--graphs whole" "--stacks --duration 0.6" "--stacks --delay 0.6" --capture-profiler \
    "--capture-range wanted" --try; do
    status=0
    # shellcheck disable=SC2086
    trace awkward $options -- ./endings awkward >awkward.got || status=$?
    [[ $status == 5 ]]
    diff awkward.expected awkward.got
  done
}

# Each run ends its capture at another moment of a stream capture.
check_capture_ends() {
  local run graphs
  for run in {10..29}; do
    [[ $(trace "capturing-$run" --duration "0.9$run" --graphs whole -- ./endings capturing) == "done" ]]
    holds "capturing-$run" "totals['complete']"
  done
  for graphs in node whole; do
    [[ $(trace "delayed-$graphs" --delay 1 --duration 0.3 --graphs "$graphs" -- ./endings capturing) == "done" ]]
    [[ $(trace "toggling-$graphs" --capture-profiler --graphs "$graphs" -- ./endings toggling) == "done" ]]
  done
  whole toggling-node 6
}

check_hung() {
  trace hang-exit -- ./endings hang-exit
  trace hang-killed -- ./endings hang-killed || [[ $? == 137 ]]
  for name in hang-exit hang-killed; do
    holds "$name" "totals['kernels'] == 301 and totals['unfinished_operations'] == 1 and not totals['complete']"
    holds "$name" "any(\"kernel 'spin'\" in warning for warning in warnings)"
  done
}

check_exec() {
  trace exec -- ./endings exec
  whole exec 1000
}

check_gpu_fault() {
  trace fault -- ./endings fault || [[ $? == 3 ]]
  holds fault "totals['kernels'] == 1000 and not totals['complete']"
  holds fault "'GPU fault' in str(warnings) and 'stray' in str(warnings)"
}

check_busy_exit() {
  trace busy-exit -- ./endings busy-exit
  holds busy-exit "totals['kernels'] > 1000 and 'disk' not in str(warnings)"
}

check_nested() {
  trace outer -- "$probe" trace --format json --report inner.json -- ./scenarios threads
  whole inner 8000
  holds outer "'ran \'dispatchprobe trace\' itself' in ''.join(warnings)"
}

check_green_context() {
  trace green -- ./endings green
  holds green "totals['kernels'] == 41 and not any(finding['code'] == 'small-grid' for finding in findings)"
}

# The streams overlap if the 240 kernels of 1 ms take little more than a sixth of their sum.
check_older_cupti() {
  local folder name took
  [[ -n ${OLDER_TOOLKITS:-} ]] || exit "$skipped"
  for folder in $OLDER_TOOLKITS; do
    name=${folder##*/}
    export DISPATCHPROBE_CUPTI=$folder
    took=$(trace "six-$name" -- "$folder/endings" six-streams)
    echo "$name: $took ms traced, $("$folder/endings" six-streams) untraced"
    whole "six-$name" 241
    ((took < 50))
    trace "hang-$name" -- "$folder/endings" hang-exit
    holds "hang-$name" "totals['kernels'] == 301 and totals['unfinished_operations'] == 1"
    [[ $(trace "capturing-$name" --duration 1 --graphs whole -- "$folder/endings" capturing) == "done" ]]
  done
}

# `run` at the ends of its options' ranges gives a result, or refuses with exit 2, in good time.
check_run_limits() {
  local options status
  for options in "h2d-k-d2h --streams 255 --host-threads --bytes 4KiB" "h2d-k-d2h --streams 255 --host-threads" \
    "many-streams --streams 255 --host-threads" "h2d-k-d2h --bytes 1" "small-copies --bytes 1 --count 1" \
    "kernel-chain --grid 1 --block 1" "occupancy --block 1" "kernel-chain --grid 2147483647" \
    "kernel-chain --grid 1000000 --count 4" "occupancy --shared-memory 227KiB" "occupancy --shared-memory 1MiB"; do
    status=0 SECONDS=0
    # shellcheck disable=SC2086
    timeout 60 "$probe" run --pattern $options >limit.txt 2>&1 || status=$?
    echo "$options: status $status in $SECONDS s: $(grep -v ' · ' limit.txt | grep -m 1 .)"
    [[ $status == [02] ]]
  done
}

check_python_workers() {
  needs cupy
  trace workers -- python3 "$here/frameworks.py" workers
  whole workers 1500
  trace pool -- python3 "$here/frameworks.py" pool
  holds pool "totals['kernels'] == 2000 and not totals['complete'] and 'Pool' in str(warnings)"
}

check_ten_million() {
  local untraced traced
  untraced=$(./scenarios many 100000)
  traced=$(trace ten-million -- ./scenarios many 10000000)
  echo "added $(((traced - untraced) / 1024)) MiB to the process; the recording is $(du -h ten-million.dprobe)"
  rm ten-million.dprobe
  whole ten-million 10000000
  ((traced - untraced <= 128 * 1024))
}

check_gpt2() {
  needs transformers
  python3 "$here/frameworks.py" gpt2-count >gpt2.count &
  trace gpt2-named --stacks --capture-profiler -- python3 "$here/frameworks.py" gpt2-named &
  trace gpt2 --capture-profiler -- python3 "$here/frameworks.py" gpt2-plain &
  wait
  # Alone, since programs that share the GPU change each other's findings.
  trace gpt2-from-start -- python3 "$here/frameworks.py" gpt2-plain
  echo "PyTorch's profiler counts $(cat gpt2.count) kernels"
  whole gpt2 "$(cat gpt2.count)"
  holds gpt2-from-start "problems[0]['code'] == 'launch-bound' and problems[0]['strategy'] == 'graph'"
  holds gpt2-named "'aten::' in str(ranges)"
}

# has_lines NAME: every operation has a line of frameworks.py.
has_lines() {
  "$probe" export "$1.dprobe" --to folded -o "$1.txt"
  ! grep -v '(frameworks.py:' "$1.txt"
}

check_python_lines() {
  needs torch
  trace training -- python3 "$here/frameworks.py" training
  holds training "[(site['source'], site['callee']) for site in problems[0]['sites'][:1]] == [('gc.collect()', 'gc.collect')]"
  has_lines training
  grep -q 'Tensor.backward;.*gemm' training.txt
}

check_torch_profiler() {
  needs torch
  [[ $(trace torch-profiler -- python3 "$here/frameworks.py" torch-profiler) == 3072 ]]
  holds torch-profiler "totals['kernels'] >= 4 or 'Another profiler' in str(warnings)"
}

check_torchrun() {
  needs torch
  timeout 120 "$probe" trace -o rank.%r.dprobe --format json --report ranks.json -- \
    python3 -m torch.distributed.run --master-addr 127.0.0.1 --nproc-per-node 2 --no-python ./scenarios threads
  holds ranks "[(rank['rank'], rank['totals']['kernels']) for rank in ranks] == [(0, 8000), (1, 8000)]"
}

check_straggler() {
  needs torch
  timeout 40 "$probe" trace -o straggler.%r.dprobe --format json --report straggler.json -- \
    python3 -m torch.distributed.run --master-addr 127.0.0.1 --nproc-per-node 2 "$here/ranks.py" 1
  holds straggler "problems[0]['code'] == 'straggler' and 'prepare batch' in problems[0]['summary']"
  holds straggler "[(late['rank'], late['cause']) for late in communication['stragglers']] == [(1, 'host-stall')]"
}

check_snippets() {
  needs torch && needs jax && needs cupy
  GLOO_SOCKET_IFNAME=lo python3 "$here/snippets.py" "$probe"
}

check_jax_profiler() {
  needs jax
  rm -rf jax-profile
  python3 "$here/frameworks.py" jax-profiled &
  trace jax-traced --capture-profiler -- python3 "$here/frameworks.py" jax-marked
  wait
  "$probe" analyze jax-profile --format json >jax-profile.json
  whole jax-profile "$(python3 -c "import json; print(json.load(open('jax-traced.json'))['totals']['kernels'])")"
}

arrays() {
  needs "$1"
  [[ $(trace "$1" -- python3 "$here/frameworks.py" "$1") == 101 ]]
  holds "$1" "totals['kernels'] >= 100 and totals['complete']"
  has_lines "$1"
}
check_jax() { arrays jax; }
check_cupy() { arrays cupy; }

run_check() {
  (set -e; "check_$1") >"$1.log" 2>&1
  case $? in
    0) echo "pass $1" ;;
    "$skipped") echo "skip $1: what it needs is not installed" ;;
    *) echo "FAIL $1: $(tail -n 1 "$1.log")"; return 1 ;;
  esac
}

build
[[ $# -gt 0 ]] || mapfile -t all < <(compgen -A function check_ | sed 's/^check_//')
failed=0
# Outside any condition, where bash would ignore the checks' set -e.
for name in "${@:-${all[@]}}"; do
  run_check "$name"
  failed=$((failed | $?))
done
((failed == 0))
