#!/usr/bin/env bash
# Usage: old_glibc.sh TARBALL SYSROOT
# Runs a portable tarball with the loader and C library of glibc 2.28, and with no other library of this machine.
# CXX must build for that sysroot.
set -euo pipefail
tarball=$(realpath "$1")
glibc=$(realpath "$2")/lib64
# shellcheck source=tests/package/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"

tar -xf "$tarball"
prefix=$(echo "$scratch"/dispatchprobe-*)
private=$prefix/lib/dispatchprobe
loader=$glibc/ld-2.28.so
build_consumer "$prefix"

for file in "$prefix/bin/dispatchprobe" "$prefix/lib/libdispatchprobe.so" "$private"/*; do
  if patchelf --print-rpath "$file" | tr : '\n' | grep ^/; then fail "$file has this absolute run path"; fi
  # As ldd -r does: bind every symbol, and list what that loaded.
  loaded=$(LD_TRACE_LOADED_OBJECTS=1 LD_BIND_NOW=1 LD_WARN=1 "$loader" --inhibit-cache --library-path "$glibc" "$file" 2>&1)
  if grep -vE "^\s*(linux-vdso|(\S+ => )?($prefix|$glibc)/\S+ \(0x)" <<<"$loaded"; then
    fail "$file needs these, which neither glibc 2.28 nor the tarball has"
  fi
done

# The tool starts copies of itself, so the loader is named in the file and not on a command line.
for program in "$prefix/bin/dispatchprobe" consumer/{use_api,load_injected}; do
  patchelf --set-interpreter "$loader" "$program"
  patchelf --force-rpath --set-rpath "$glibc:$private:$prefix/lib" "$program"
done
check_programs "$prefix"
expect "on glibc 2.28" "$prefix/bin/dispatchprobe" trace --calibration none -o old.dprobe -- consumer/load_injected
echo "${tarball##*/} works on glibc 2.28."
