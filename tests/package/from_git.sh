#!/usr/bin/env bash
# Usage: from_git.sh [CMAKE_OPTION...]
# Clones the project from a local git URL, builds and installs it, deletes its sources, and uses what was installed.
# It is a whole build, so CTest leaves it to .ci/run, where ccache already has nearly every object.
set -euo pipefail
# shellcheck source=tests/package/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"

# The origin holds the checkout as it would be committed now: with unsaved work, and without what git ignores.
git init --quiet --bare origin.git
snapshot=(git --git-dir="$scratch/origin.git" --work-tree="$tests/.." -C "$tests/.." -c user.name=test -c user.email=)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --no-gpg-sign --no-verify --message Snapshot

git clone --quiet "file://$scratch/origin.git" clone
expect "" clone/scripts/build -DDISPATCHPROBE_CUDA_ARCHITECTURES=90 "$@"
expect "" cmake --install clone/build --prefix "$scratch/prefix"
rm -rf clone/build clone/src clone/include
check_installation "$scratch/prefix"
echo "A build from a git URL works."
