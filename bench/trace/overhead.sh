#!/usr/bin/env bash
# Usage: bench/trace/overhead.sh DISPATCHPROBE WORK_DIR [ROUNDS]
# What `trace` costs for passes of 1,000 empty launches, in turns with no tracer, a bare CUPTI client and Nsight
# Systems (on PATH, or named by NSYS). It needs a GPU, nvcc and python3, and exits with 1 if a target is missed.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 DISPATCHPROBE WORK_DIR [ROUNDS]" >&2; exit 2; }
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
probe=$(realpath "$1")
rounds=${3:-7}
nsys=${NSYS:-$(command -v nsys || true)}
toolkit=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")
mkdir -p "$2"
cd "$2"
export XDG_CACHE_HOME=$PWD/cache

cupti=$(dirname "$(find "$toolkit/" -name libcupti.so -print -quit)")
[[ empty_launches -nt $here/empty_launches.cu ]] ||
  nvcc -std=c++17 -O2 -L"$toolkit/lib" -o empty_launches "$here/empty_launches.cu" -ldl
[[ bare.so -nt $here/bare_cupti_client.cpp ]] ||
  nvcc -std=c++17 -O2 -shared -Xcompiler -fPIC -cudart none -I"$cupti/../include" -L"$cupti" -Xlinker -rpath="$cupti" \
    -o bare.so "$here/bare_cupti_client.cpp" -lcupti

# measure NAME COMMAND...: adds the program's own time for a pass, and the whole command's, to figures.txt.
measure() {
  local start=$EPOCHREALTIME
  timeout 60 "${@:2}" >output.txt 2>>errors.txt
  echo "$1_wall_us $((${EPOCHREALTIME//[.,]/} - ${start//[.,]/}))" >>figures.txt
  sed -n "s/^pass_ns/$1/p" output.txt >>figures.txt
}

: >figures.txt
for ((round = 0; round < rounds; ++round)); do
  measure untraced ./empty_launches
  measure bare env CUDA_INJECTION64_PATH="$PWD/bare.so" ./empty_launches
  grep -q '^recorded' output.txt || { echo "the bare client recorded nothing" >&2; exit 2; }
  measure first "$probe" trace --calibration fresh -o "first-$round.dprobe" --format json --report "first-$round.json" -- \
    ./empty_launches
  measure traced "$probe" trace -- ./empty_launches
  measure waiting "$probe" trace --delay 60 -- ./empty_launches
  # It takes seconds, so it has every third turn.
  [[ -z $nsys ]] || ((round % 3 > 0)) || measure nsys "$nsys" profile --force-overwrite true -o nsys ./empty_launches
done

python3 - "$rounds" <<'PYTHON'
import collections, json, statistics, sys
samples = collections.defaultdict(list)
for line in open("figures.txt"):
    name, value = line.split()
    samples[name].append(int(value))
for turn in range(int(sys.argv[1])):
    window = json.load(open(f"first-{turn}.json"))["window"]
    samples["estimated"].append(window["untraced_ns"] / window["iterations"])
median = {name: statistics.median(values) for name, values in samples.items()}
for name, values in samples.items():
    print(f"{name:18} {median[name] / 1000:8.0f} {'ms' if 'wall' in name else 'us'}",
          f"({min(values) / 1000:.0f} to {max(values) / 1000:.0f})")
missed = False
for title, ours, theirs, low, high in [
    ("a pass, against a bare CUPTI client", "traced", "bare", 0, 1.05),
    ("a pass, against Nsight Systems", "traced", "nsys", 0, 1),
    ("a pass before the capture, against no tracer", "waiting", "untraced", 0, 1.1),
    ("untraced_ns, against the truth", "estimated", "untraced", 0.9, 1.1),
    ("start to report, against nsys profile", "traced_wall_us", "nsys_wall_us", 0, 0.5),
    ("the same, with calibration", "first_wall_us", "nsys_wall_us", 0, 0.5),
]:
    if theirs not in median:
        print(f"skipped       {title}")
        continue
    ratio = median[ours] / median[theirs]
    missed |= not low <= ratio <= high
    print(f"{'met   ' if low <= ratio <= high else 'MISSED'} {ratio:5.2f}  {title} (at most {high})")
sys.exit(missed)
PYTHON
