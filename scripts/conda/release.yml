# What scripts/package builds with. CUDA 12 device code loads on drivers for both CUDA 12 and 13.
channels: [conda-forge, nodefaults]
dependencies:
  - cmake>=3.22
  - ninja
  - patchelf
  - gxx=14
  - sysroot_linux-64=2.28
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cupti-dev
  - cuda-nvtx-dev
  - cereal
  - cli11
  - elfutils
  - fmt
  - libarchive=*=lgpl*  # the build without LZO
  - liblzma-devel
  - libsqlite=3.53.4=h0c1763c_0  # the build without ICU, which would treble the tarball
  - ncurses
  - nlohmann_json
  - simdjson
  - tomlplusplus
  - zlib
  - zstd-static
