#!/usr/bin/env bash
# Usage: wheel.sh FOLDER [STAND_INS]
# Installs the folder's wheel in a new virtual environment, offline and outside the checkout, uses it and removes it.
# With a build's tracing-stand-ins folder, it also traces a program with the CUPTI of that environment.
set -euo pipefail
packages=$(realpath "$1")
stand_ins=${2:+$(realpath "$2")}
# shellcheck source=tests/package/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"
unset DISPATCHPROBE_CUPTI PYTHONPATH

expect "" python3 -m venv venv
readonly pip=(venv/bin/python -m pip --isolated --disable-pip-version-check) tool=venv/bin/dispatchprobe
expect "Successfully installed" "${pip[@]}" install --no-index --find-links "$packages" dispatchprobe
[[ -z $(find venv -name 'libcupti*') ]] || fail "the wheel has a CUPTI of its own"
check_links venv/share/doc/dispatchprobe
expect copy-queue-blocking "$tool" demo blocked-queue
expect "$scratch/venv/lib/dispatchprobe/libdispatchprobe_inject.so" "$tool" trace --calibration none -o loaded.dprobe \
  -- venv/bin/python -c 'import ctypes, os; print(ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]))'

if [[ -n $stand_ins ]]; then
  # Where pip's nvidia-cuda-cupti puts it.
  cupti=$(echo "$scratch"/venv/lib/python3*/site-packages)/nvidia/cu13/lib
  mkdir -p "$cupti"
  cp "$stand_ins/toolkit/lib/libcupti.so.13" "$cupti"
  cat >train.py <<'PYTHON'
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
cuda.stand_in_launch(1000)
cuda.stand_in_synchronize()
print(open("/proc/self/maps").read())
PYTHON
  LD_LIBRARY_PATH=$stand_ins/driver expect "$cupti/libcupti.so.13" \
    "$tool" trace --calibration none -o train.dprobe -- venv/bin/python train.py
  expect "" "$tool" export train.dprobe --to folded -o train.txt
  expect "(train.py:4)" cat train.txt
fi

expect "Successfully uninstalled" "${pip[@]}" uninstall --yes dispatchprobe
[[ -z $(find venv -type f -path '*dispatchprobe*') ]] || fail "pip left files behind"
echo "The wheel works."
