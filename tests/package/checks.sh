# shellcheck shell=bash
# What must hold of any installed copy. Sourcing this also makes a folder outside the checkout, and goes there.

tests=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
scratch=$(realpath "$(mktemp -d)")
readonly tests scratch
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# expect TEXT COMMAND...: the command must succeed and print the text.
expect() {
  local output
  output=$("${@:2}" 2>&1) || fail "'${*:2}' failed:"$'\n'"$output"
  [[ $output == *"$1"* ]] || fail "'${*:2}' did not print '$1':"$'\n'"$output"
}

# check_links FOLDER: each relative link in the Markdown below it must lead to a file.
check_links() {
  local page link checked=0
  while IFS= read -r page; do
    while IFS= read -r link; do
      [[ -e ${page%/*}/$link ]] || fail "$page links to $link, which is not installed"
      checked=$((checked + 1))
    done < <(awk '/^```/ { code = !code } !code' "$page" | grep -oP '\]\(\K[^):#]+(?=[)#])')
  done < <(find "$1" -name '*.md')
  ((checked > 0)) || fail "$1 has no manual"
}

check_files() {
  local share=$1/share
  check_links "$share/doc/dispatchprobe"
  expect "Apache License" cat "$share/doc/dispatchprobe/LICENSE"
  expect "Niels Lohmann" cat "$share/doc/dispatchprobe/NOTICE"
  expect ".TH " gzip --decompress --force --stdout "$share"/man/man1/dispatchprobe.1*
  expect "complete " cat "$share/bash-completion/completions/dispatchprobe"
  expect "complete " cat "$share/fish/vendor_completions.d/dispatchprobe.fish"
  expect "#compdef" cat "$share"/zsh/*/_dispatchprobe
}

# build_consumer PREFIX: builds the programs of consumer/ against that copy. The folder is reused, to compile once.
build_consumer() {
  expect "" cmake -S "$tests/package/consumer" -B consumer -G Ninja -U dispatchprobe_DIR -DCMAKE_PREFIX_PATH="$1"
  expect "dispatchprobe_DIR:PATH=$1/" cat consumer/CMakeCache.txt
  expect "" cmake --build consumer
}

check_programs() {
  local prefix=$1 tool=$1/bin/dispatchprobe sample=$tests/fixtures/formats/kineto.json
  expect copy-queue-blocking "$tool" demo blocked-queue
  expect 115250 "$tool" analyze "$sample" --format json
  expect "busy for 115250 ns" consumer/use_api "$sample"
  # Through a link, as when one is put on PATH.
  ln -sf "$tool" linked
  expect "loaded $prefix/lib/dispatchprobe/libdispatchprobe_inject.so" \
    ./linked trace --calibration none -o traced.dprobe -- consumer/load_injected
}

check_installation() {
  check_files "$1"
  build_consumer "$1"
  check_programs "$1"
}
