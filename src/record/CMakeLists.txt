dispatchprobe_component(record EXCLUDE "^inject/" LINK dispatchprobe_store dispatchprobe_cuda_headers)

# The library that `trace` puts into other programs. It has private copies of all that it uses, the C++ runtime
# included, so that it cannot clash with theirs.
if(WIN32)
  file(GLOB inject_sources CONFIGURE_DEPENDS inject/*.cpp)
  add_library(dispatchprobe_inject MODULE ${inject_sources})
  target_link_libraries(dispatchprobe_inject PRIVATE dispatchprobe_record)
  set_target_properties(dispatchprobe_inject PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  return()
endif()

# Elsewhere the components use shared libraries, so it compiles its few sources itself.
file(GLOB_RECURSE inject_record CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
set(inject_model ../model/call_names.cpp ../model/text.cpp ../model/units.cpp)
set(inject_store ../store/chunks.cpp ../store/writer.cpp)
set(inject_platform append_file call_stack child_process cupti_places guest imports shared_library system threads)
list(TRANSFORM inject_platform REPLACE "(.+)" "../platform/\\1_posix.cpp")
list(APPEND inject_platform ../platform/channel.cpp ../platform/demangle.cpp ../platform/folders.cpp
     ../platform/system.cpp)

add_library(dispatchprobe_inject MODULE ${inject_record} ${inject_model} ${inject_store} ${inject_platform})
foreach(folder record model store platform)
  set_source_files_properties(${inject_${folder}} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_target_properties(dispatchprobe_inject PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} SKIP_BUILD_RPATH ON)
target_compile_definitions(dispatchprobe_inject PRIVATE FMT_HEADER_ONLY)
target_link_libraries(dispatchprobe_inject PRIVATE dispatchprobe_settings dispatchprobe_zstd dispatchprobe_cuda_headers
                      ${CMAKE_DL_LIBS})
target_link_options(dispatchprobe_inject PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map
                    LINKER:--as-needed,-z,nodelete)
dispatchprobe_bundle(dispatchprobe_inject)
if(NOT DISPATCHPROBE_SANITIZE)
  target_link_options(dispatchprobe_inject PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
endif()
