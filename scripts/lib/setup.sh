# shellcheck shell=bash
# Finds or installs what the scripts need. Source it, then call set_up.
#
# System packages come first. conda-forge steps in where they cannot be had, or where there is no CUDA toolkit.
# DISPATCHPROBE_SETUP=conda goes straight to conda-forge, and DISPATCHPROBE_SETUP=none installs and checks nothing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
readonly root
readonly oldest_cuda=12.8
conda_prefix=""  # set once the build uses conda-forge's compiler and libraries

say() { printf '%s\n' "$*" >&2; }
die() {
  say "${0##*/}: $*"
  exit 2
}
has() { command -v "$1" >/dev/null; }

# Prints the package of each row of packages.txt that is for one of the given purposes and is not installed.
missing_packages() {
  local purpose kind name package
  while read -r purpose kind name package; do
    [[ " $* " == *" $purpose "* ]] || continue
    case $kind in
      program) has "$name" ;;
      file) [[ -e $name ]] ;;
      module) python3 -c "import $name" &>/dev/null ;;
      header) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$name" | "${CXX:-c++}" -x c++ -E - &>/dev/null ;;
    esac || echo "$package"
  done <"$root/scripts/packages.txt"
}

# Looks where cmake/Dependencies.cmake does. A driver or a GPU is not needed to build.
has_cuda_toolkit() {
  local nvcc version
  nvcc=$(PATH="${CUDA_HOME:+$CUDA_HOME/bin:}${CUDA_PATH:+$CUDA_PATH/bin:}$PATH:/usr/local/cuda/bin" command -v nvcc) ||
    return 1
  version=$("$nvcc" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
  printf '%s\n' "$oldest_cuda" "$version" | sort --check=quiet --version-sort
}

install_with_apt() {
  has apt-get || return 1
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    has sudo || return 1
    as_root=(sudo "${as_root[@]}")
  fi
  say "Installing with apt: $*"
  "${as_root[@]}" apt-get update -qq >&2 || say "Could not refresh every package list; trying with what is there."
  "${as_root[@]}" apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends "$@" >&2
}

# install_missing PURPOSE...: for what only apt has. Fails if something is missing and cannot be installed.
install_missing() {
  local missing
  [[ ${DISPATCHPROBE_SETUP:-} != none ]] || return 0
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} == 0)) || install_with_apt "${missing[@]}" || {
    say "${0##*/}: could not install these packages, as Debian 12 names them: ${missing[*]}"
    return 1
  }
}

conda_tool() {
  local tool
  for tool in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    has "$tool" && echo "$tool" && return
  done
  return 1
}

die_without_conda() { die "no conda tool was found. Install micromamba, mamba or conda."; }

# Makes .deps/NAME from scripts/conda/NAME.yml, if it is absent or its manifest has changed.
make_conda_environment() {
  local manifest=$root/scripts/conda/$1.yml prefix=$root/.deps/$1 tool
  if ! cmp -s "$manifest" "$prefix/manifest.yml"; then
    tool=$(conda_tool) || return 1
    say "Installing from conda-forge into .deps/$1"
    rm -rf "$prefix"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env create --quiet --prefix "$prefix" --file "$manifest" >&2 ||
      die "$tool could not install scripts/conda/$1.yml. Check the network, then run this again."
    cp "$manifest" "$prefix/manifest.yml"
  fi
}

# Puts that environment on PATH. If it has a compiler, builds take their libraries from it too.
use_conda_environment() {
  local prefix=$root/.deps/$1
  make_conda_environment "$1" || return 1
  export PATH=$prefix/bin:$PATH
  [[ -x $prefix/bin/g++ ]] || return 0
  conda_prefix=$prefix
  export CXX=$prefix/bin/g++ CUDA_HOME=$prefix CMAKE_PREFIX_PATH=$prefix
}

# provide MANIFEST PURPOSE...
provide() {
  local manifest=$1 missing wanted=""
  shift
  if [[ ${DISPATCHPROBE_SETUP:-} == conda || -e $root/.deps/$manifest/manifest.yml ]]; then
    use_conda_environment "$manifest" || die_without_conda
    return
  fi
  mapfile -t missing < <(missing_packages "$@")
  if [[ $manifest == build ]] && ! has_cuda_toolkit; then
    wanted="the CUDA toolkit $oldest_cuda or later, with CUPTI (set CUDA_HOME if it is installed but not on PATH)"
  elif ((${#missing[@]} == 0)) || install_with_apt "${missing[@]}"; then
    return
  fi
  use_conda_environment "$manifest" && return
  say "${0##*/}: something is missing that cannot be installed from here. Please install:"
  [[ -z $wanted ]] || say "  - $wanted"
  ((${#missing[@]} == 0)) || say "  - these packages, as Debian 12 and Ubuntu 24.04 name them: ${missing[*]}"
  say "Or install micromamba, mamba or conda and run this again: it then fetches everything, without root."
  exit 2
}

# set_up build|test|lint|python|windows
set_up() {
  case ${DISPATCHPROBE_SETUP:-} in
    none) return ;;
    "" | conda) ;;
    *) die "DISPATCHPROBE_SETUP is '$DISPATCHPROBE_SETUP'. Set it to conda or none, or leave it unset." ;;
  esac
  case $1 in
    build) provide build build ;;
    test) provide build build test ;;
    windows) provide build build && { install_missing windows || exit 2; } ;;
    *) provide "$1" "$1" ;;
  esac
}

# With ccache installed, build folders and other clones share their objects.
if has ccache; then
  export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache} CCACHE_BASEDIR=$root
  export CCACHE_SLOPPINESS=${CCACHE_SLOPPINESS-pch_defines,time_macros}  # or precompiled headers defeat it
fi

# configure FOLDER [CMAKE_OPTION...]
# Each component is one translation unit, which makes a build from cold several times faster.
configure() {
  local folder=$1 stamp=$1/toolchain.txt toolchain="$conda_prefix ${CXX:-} ${CUDA_HOME:-}"
  shift
  mkdir -p "$folder"
  # CMake remembers where it found things, and one toolchain's findings must not mix with another's.
  [[ -e $stamp && $(<"$stamp") == "$toolchain" ]] || rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
  echo "$toolchain" >"$stamp"
  # What scripts/start chose for this machine must not end up in a bundle.
  if [[ -e $folder/CMakeCache.txt && $(<"$folder/CMakeCache.txt") == *CUDA_ARCHITECTURES:STRING=native* ]]; then
    set -- -UDISPATCHPROBE_CUDA_ARCHITECTURES "$@"
  fi
  cmake -S "$root" -B "$folder" -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "$@" \
    >"$folder/configure.log" 2>&1 && return
  cat "$folder/configure.log" >&2
  die "CMake could not configure the build. DISPATCHPROBE_SETUP=conda fetches a set of libraries that is known to work."
}

# compile FOLDER [CMAKE_BUILD_OPTION...]
# A compiler is faster with its heap in huge pages.
compile() {
  GLIBC_TUNABLES=${GLIBC_TUNABLES-glibc.malloc.hugetlb=1} \
    cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}" >&2
}
