dispatchprobe_component(gpu HOT LINK dispatchprobe_platform dispatchprobe_cuda_headers)

execute_process(COMMAND ${NVCC} --list-gpu-code OUTPUT_VARIABLE listed COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" listed "${listed}")
set(architectures ${DISPATCHPROBE_CUDA_ARCHITECTURES})
if(architectures STREQUAL "native")
  include(NativeGpus)
  dispatchprobe_native_gpus(architectures ${listed})
  set(asked_for_native ON)
endif()
if(architectures STREQUAL "all")
  set(architectures ${listed})
  set(for_every_gpu ON)
endif()
list(SORT architectures COMPARE NATURAL)
list(GET architectures -1 newest)

set(nvcc_flags -std=c++17 -O3 --threads 0 -I${PROJECT_SOURCE_DIR}/src -Wno-deprecated-gpu-targets -Xfatbin -compress-all)
if(DISPATCHPROBE_WERROR)
  list(APPEND nvcc_flags -Werror all-warnings)
endif()
foreach(architecture IN LISTS architectures)
  list(APPEND nvcc_flags -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
if(for_every_gpu OR NOT asked_for_native)  # an old GPU's PTX would run on a new one, but without PDL
  set(ptx_for_later_gpus -gencode=arch=compute_${newest},code=compute_${newest})
endif()

file(GLOB kernel_headers CONFIGURE_DEPENDS kernels/*.cuh kernels/*.hpp ${PROJECT_SOURCE_DIR}/src/base/arithmetic.hpp)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels)
foreach(module timed real conditional stamp)
  add_custom_command(
    OUTPUT ${module}.fatbin
    COMMAND ${NVCC} ${nvcc_flags} ${ptx_for_later_gpus} -fatbin ${kernels}/${module}.cu -o ${module}.fatbin
    DEPENDS ${kernels}/${module}.cu ${kernel_headers}
    VERBATIM)
endforeach()

# Linked device code cannot carry PTX, so on a GPU newer than the toolkit the device-launch trials are skipped.
find_file(DEVICE_RUNTIME NAMES libcudadevrt.a cudadevrt.lib HINTS ${CUDA_ROOT} REQUIRED
          PATH_SUFFIXES lib64 lib targets/x86_64-linux/lib targets/sbsa-linux/lib lib/x86_64-linux-gnu lib/x64)
if(for_every_gpu)
  # The toolkit lists the Jetsons, but only their own toolkits have a device runtime for them.
  list(FILTER nvcc_flags EXCLUDE REGEX "sm_(53|62|72|87|88|101|110)$")
endif()
add_custom_command(
  OUTPUT launching.fatbin
  BYPRODUCTS launching.o
  COMMAND ${NVCC} ${nvcc_flags} -rdc=true -dc ${kernels}/launching.cu -o launching.o
  COMMAND ${NVCC} ${nvcc_flags} -dlink -fatbin launching.o ${DEVICE_RUNTIME} -o launching.fatbin
  DEPENDS ${kernels}/launching.cu ${kernel_headers}
  VERBATIM)

set(fatbins timed real conditional launching stamp)
list(TRANSFORM fatbins REPLACE ".+" "${CMAKE_CURRENT_BINARY_DIR}/\\0.fatbin")
dispatchprobe_embed(dispatchprobe_gpu embedded_fatbins ${fatbins})
