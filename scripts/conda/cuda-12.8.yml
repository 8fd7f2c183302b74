# A toolkit for scripts/check-toolchains, without a host compiler.
channels: [conda-forge, nodefaults]
dependencies:
  - cuda-version=12.8
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-cupti-dev
  - cuda-nvtx-dev
