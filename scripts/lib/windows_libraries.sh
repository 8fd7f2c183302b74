# shellcheck shell=bash
# Fetches the libraries of a cross build. Debian has none of them compiled for Windows but zlib.

readonly windows_sources=(fmtlib simdjson sqlite3 libzstd libarchive googletest)
readonly windows_headers=(CLI cereal nlohmann toml++)

# source_apt FOLDER COMMAND ARGUMENT...
# apt with lists of its own, of the distribution's sources, so that it needs no root and changes no setting.
source_apt() {
  "$2" -o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts="$1/parts" -o Dir::State::Lists="$1/lists" \
    -o Dir::Cache="$1/cache" -o APT::Sandbox::User="$(id -un)" "${@:3}"
}

list_sources() {
  local apt=$1 file
  mkdir -p "$apt/parts" "$apt/lists/partial" "$apt/cache"
  sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >"$apt/sources.list" 2>/dev/null || true
  for file in /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
    [[ ! -e $file ]] || sed 's/^Types:.*/Types: deb-src/' "$file" >"$apt/parts/${file##*/}"
  done
  source_apt "$apt" apt-get update -qq || say "Could not refresh every list of sources; trying with what is there."
}

# fetch_source APT_FOLDER PACKAGE DESTINATION
# A mirror may lack the newest version's files, so each that it lists is tried in turn.
fetch_source() {
  local apt=$1 package=$2 version
  for version in $(source_apt "$apt" apt-cache showsrc --only-source "$package" | sed -n 's/^Version: //p' | sort -rV); do
    rm -rf "$apt/download"
    mkdir "$apt/download"
    if (cd "$apt/download" && source_apt "$apt" apt-get source -qq --download-only --only-source "$package=$version" &&
      dpkg-source --no-copy --extract ./*.dsc "$3") &>"$apt/log"; then
      say "Fetched $package $version"
      return
    fi
  done
  [[ ! -e $apt/log ]] || cat "$apt/log" >&2
  die "could not fetch the source of $package. That needs Debian's or Ubuntu's apt sources, and the network."
}

# fetch_windows_libraries FOLDER
fetch_windows_libraries() {
  local folder=$1 name
  [[ ! -e $folder/complete || $(<"$folder/complete") != "${windows_sources[*]}" ]] || return 0
  rm -rf "$folder"
  mkdir -p "$folder/include"
  list_sources "$folder/apt"
  for name in "${windows_sources[@]}"; do fetch_source "$folder/apt" "$name" "$folder/$name"; done
  make --directory "$folder/sqlite3" --file Makefile.linux-gcc TOP=. sqlite3.c &>"$folder/sqlite3.log" ||
    die "could not join SQLite's sources. See $folder/sqlite3.log."
  # By links, since /usr/include itself would bring the C library of Linux.
  for name in "${windows_headers[@]}"; do ln -s "/usr/include/$name" "$folder/include/"; done
  rm -rf "$folder/apt"
  echo "${windows_sources[*]}" >"$folder/complete"
}

# copy_windows_licences FOLDER DESTINATION
copy_windows_licences() {
  local name
  mkdir -p "$2"
  for name in "${windows_sources[@]}"; do
    [[ $name == googletest ]] || cp "$1/$name/debian/copyright" "$2/$name.txt"
  done
  for name in libcli11-dev libcereal-dev nlohmann-json3-dev libtomlplusplus-dev libz-mingw-w64-dev mingw-w64-common \
    gcc-mingw-w64-base; do
    # Slim container images leave these out.
    cp "/usr/share/doc/$name/copyright" "$2/${name%-dev}.txt" || say "The zip lacks the licence of $name."
  done
}
