#!/usr/bin/env bash
# Usage: carry_libraries.sh BUILT_TOOL CONDA_PREFIX INSTALL_PREFIX
# The last step of a portable install. Copies in the environment's libraries that the tool needs, and their licences,
# and makes every run path relative.
set -euo pipefail
readonly tool=$1 environment=$2 prefix=$3
readonly private=$prefix/lib/dispatchprobe licences=$prefix/share/doc/dispatchprobe/licenses

# Copies the licence of the conda package that has this file, into a folder named for the package and its version.
copy_licence_of() {
  local record package unpacked folder
  record=$(grep --files-with-matches --fixed-strings "\"${1#"$environment"/}\"" "$environment"/conda-meta/*.json)
  package=${record##*/}
  package=${package%-*}
  unpacked=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")
  [[ -d $unpacked ]] || {
    echo "The licence of $package has left conda's package cache. Delete $environment and run this again." >&2
    exit 1
  }
  for folder in "$unpacked"/{info,share}/licenses; do
    [[ ! -d $folder ]] || { mkdir -p "$licences/$package" && cp -R "$folder/." "$licences/$package"; }
  done
}

carry() {
  local file soname
  file=$(realpath "$1")
  soname=$(patchelf --print-soname "$file")
  install --mode=644 "$file" "$private/$soname"
  # NVIDIA permits passing CUPTI on only as it is.
  if [[ $soname != libcupti* ]]; then
    strip --strip-unneeded "$private/$soname"
    patchelf --force-rpath --set-rpath "\$ORIGIN" "$private/$soname"
  fi
  copy_licence_of "$file"
}

while read -r library; do
  [[ $library != "$environment"/* ]] || carry "$library"
done < <(ldd "$tool" | sed -n 's/.* => \(.*\) (0x.*/\1/p')
# It is loaded at run time, so ldd does not list it, and a host with only a driver has none.
carry "$environment/lib/libcupti.so"
copy_licence_of "$environment/lib/libarchive.a"
# conda-forge's ncurses names the folders of its terminals in hexadecimal, so it cannot read a distribution's.
for terminal in linux {screen,tmux,xterm}{,-256color} vt100 vt220; do
  entry=$(printf '%x/%s' "'$terminal" "$terminal")
  install -D --mode=644 "$environment/share/terminfo/$entry" "$prefix/share/dispatchprobe/terminfo/$entry"
done
# The LGPL and the GCC exception are written as additions to this.
cp "$(dirname "${BASH_SOURCE[0]}")/GPL-3.0.txt" "$licences"

patchelf --force-rpath --set-rpath "\$ORIGIN/../lib/dispatchprobe" "$prefix/bin/dispatchprobe"
patchelf --force-rpath --set-rpath "\$ORIGIN/dispatchprobe" "$(realpath "$prefix/lib/libdispatchprobe.so")"
patchelf --remove-rpath "$private/libdispatchprobe_inject.so"
