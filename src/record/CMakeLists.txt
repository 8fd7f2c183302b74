dispatchprobe_component(record HOT EXCLUDE "^inject/" LINK dispatchprobe_store dispatchprobe_cuda_headers)

# The library that `trace` puts into other programs. It has private copies of all that it uses, the C++ runtime
# included, so that it cannot clash with theirs.
file(GLOB inject_sources CONFIGURE_DEPENDS inject/*.cpp)
add_library(dispatchprobe_inject MODULE ${inject_sources})
target_link_libraries(dispatchprobe_inject PRIVATE dispatchprobe_record)
set_target_properties(dispatchprobe_inject PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} SKIP_BUILD_RPATH ON)
if(WIN32)
  set_target_properties(dispatchprobe_inject PROPERTIES PREFIX "")
  return()
endif()

# The components call fmt's shared library, which the traced program may lack.
target_compile_definitions(dispatchprobe_inject PRIVATE FMT_HEADER_ONLY)
target_link_options(dispatchprobe_inject PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map
                    LINKER:--as-needed,-z,nodelete)
dispatchprobe_bundle(dispatchprobe_inject)
if(NOT DISPATCHPROBE_SANITIZE)
  target_link_options(dispatchprobe_inject PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
endif()
