#!/usr/bin/env bash
# Holds `check` to its targets on an idle GPU: it catches each planted fault, then passes run after run within 2 s.
# Usage: bench/check/on_gpu.sh DISPATCHPROBE FOLDER [RUNS [SECONDS]]
# Every result is kept in FOLDER. The healthy runs stop early once the script has taken SECONDS.
set -u
probe=$1 folder=$2 runs=${3:-50} seconds=${4:-600}
mkdir -p "$folder"
misses=0 background=
trap '[ -z "$background" ] || kill "$background"' EXIT

report() { # WHAT, then a command that succeeds if it holds
  local what=$1
  shift
  if "$@"; then echo "ok    $what"; else echo "MISS  $what" && misses=$((misses + 1)); fi
}

check() { # NAME, then options; $prefix goes before the command
  local name=$1
  shift
  ${prefix:-} "$probe" check --device 0 --details --format json -o "$folder/$name.json" "$@" >"$folder/$name.txt" 2>&1
}

caught() { # NAME PROBE, then options
  local name=$1 expected=$2
  shift 2
  check "$name" --strict "$@"
  [ $? = 1 ] && grep -Eq "^ +(warn|fail) +$expected " "$folder/$name.txt"
}

stop_background() {
  kill "$background"
  wait "$background" 2>/dev/null
  background=
}

report "a baseline is saved" check first --save "$folder/baseline"
report "nothing blocks the pipeline" grep -q '"culprit": "neither"' "$folder/first.json"
prefix="env CUDA_LAUNCH_BLOCKING=1" report "blocking launches" caught blocking async-launch
prefix="env CUDA_DEVICE_MAX_CONNECTIONS=1" report "one connection" caught one-connection concurrent-streams
prefix="env CUDA_DEVICE_MAX_COPY_CONNECTIONS=1" check control --same-direction
report "the control is put down to the copy queue" grep -q 'copy queue, not batching' "$folder/control.json"

core=$(awk '/^Cpus_allowed_list/ { n = split($2, cores, /[-,]/); print cores[n] }' /proc/self/status)
taskset -c "$core" bash -c 'while :; do :; done' &
background=$!
prefix="taskset -c $core" report "a busy loop on the same core" caught shared-core cpu-share --baseline "$folder/baseline"
stop_background

"$probe" run --pattern kernel-chain --count 200 --kernel-time 1ms --strategy none --samples 1000 >"$folder/other.log" 2>&1 &
background=$!
sleep 2
report "another process on the GPU" caught busy time-slicing
check busy-skip --if-busy skip
report "a busy GPU is skipped on request" grep -q '^SKIPPED' "$folder/busy-skip.txt"
stop_background

failures=0 slowest=0
for ((run = 0; run < runs && SECONDS < seconds; run++)); do
  start=${EPOCHREALTIME/[.,]/}
  check "healthy-$run" --baseline "$folder/baseline" || failures=$((failures + 1))
  took=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
  echo "$took" >>"$folder/milliseconds"
  slowest=$((took > slowest ? took : slowest))
done
report "$run of $runs runs against the baseline, $failures failing" test "$run" = "$runs" -a "$failures" = 0
report "the slowest took $slowest ms" test "$slowest" -le 2000
[ "$misses" = 0 ]
