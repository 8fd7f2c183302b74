# The toolkit of the Windows zip, without a host compiler. CUDA 12 device code loads on drivers for both CUDA 12 and 13.
channels: [conda-forge, nodefaults]
dependencies:
  - cuda-version=12.9
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-cupti-dev
  - cuda-nvtx-dev
