# dispatchprobe_bundle(TARGET...)
# Has scripts/bundle put these programs or shared libraries in bin/. It builds `bundled`, then reads bundled.txt.
add_custom_target(bundled)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bundled.txt
     CONTENT "$<JOIN:$<GENEX_EVAL:$<TARGET_PROPERTY:bundled,FILES>>,\n>\n")
find_library(CUPTI_LIBRARY cupti HINTS ${CUDA_ROOT} PATH_SUFFIXES lib64 lib extras/CUPTI/lib64 NO_DEFAULT_PATH)

function(dispatchprobe_bundle)
  foreach(target IN LISTS ARGN)
    add_dependencies(bundled ${target})
    set_property(TARGET bundled APPEND PROPERTY FILES $<TARGET_FILE:${target}>)
  endforeach()
endfunction()
