# The examples are only compiled here, so that they cannot rot. docs/tracing.md says how to build and trace one.
file(GLOB programs CONFIGURE_DEPENDS *.cu)
set(objects)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND ${NVCC} -std=c++17 -Wno-deprecated-gpu-targets -I${INCLUDE_DIR_nvtx3_nvToolsExt_h} -c ${program} -o ${name}.o
    DEPENDS ${program} example.cuh
    VERBATIM)
  list(APPEND objects ${name}.o)
endforeach()
add_custom_target(examples ALL DEPENDS ${objects})
