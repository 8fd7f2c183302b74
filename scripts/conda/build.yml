# Everything that building and testing need. CUDA 12 device code loads on drivers for both CUDA 12 and 13.
channels: [conda-forge, nodefaults]
dependencies:
  - cmake>=3.22
  - ninja
  - gxx=14
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cupti-dev
  - cuda-nvtx-dev
  - cereal
  - cli11
  - elfutils
  - fmt
  - libarchive
  - libsqlite
  - ncurses
  - nlohmann_json
  - simdjson
  - tomlplusplus
  - zlib
  - zstd
  - gmock
  - gtest
  - jsonschema
  - python
  - rapidcheck
  - tmux
