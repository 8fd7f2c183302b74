c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
cxx_compiler: [gxx]
cxx_compiler_version: ["14"]
# CUDA 12 device code loads on drivers for both CUDA 12 and 13.
cuda_version: ["12.9"]
