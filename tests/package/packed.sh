#!/usr/bin/env bash
# Usage: packed.sh FOLDER
# Unpacks the tarball and the .deb that CPack left in the folder, outside the checkout, and uses them.
set -euo pipefail
packages=$(realpath "$1")
# shellcheck source=tests/package/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"

mkdir tarball
tar -xf "$packages"/*.tar.gz -C tarball --strip-components=1
check_installation "$scratch/tarball"
echo "The tarball works."

command -v dpkg-shlibdeps >/dev/null || exit 0  # then CPack makes no .deb
expect "libc6 (>= " dpkg-deb --field "$packages"/*.deb Depends
dpkg-deb --extract "$packages"/*.deb deb
expect "" ls deb/usr/share/{doc/dispatchprobe/copyright,man/man1/dispatchprobe.1.gz,zsh/vendor-completions}
check_installation "$scratch/deb/usr"
echo "The .deb works."
