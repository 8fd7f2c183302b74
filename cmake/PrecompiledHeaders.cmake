# Precompiled headers. Each translation unit would spend a second or two on these alone.
set(common_headers <algorithm> <chrono> <filesystem> <fmt/core.h> <fstream> <functional> <map> <memory> <optional>
    <ranges> <set> <span> <thread> <unordered_map> <variant>)
if(cold_level)
  list(APPEND common_headers <model/plan.hpp> <model/report.hpp> <model/trace.hpp>)
endif()

# dispatchprobe_precompile(TARGET GROUP [HEADERS headers...] [LINK libraries...] [OPTIONS flags...])
# The targets of a group share one precompiled copy of the common headers and of HEADERS, which LINK provides.
function(dispatchprobe_precompile target group)
  # With g++, only for the build that a new user waits for: others are repeated, and gain more from ccache.
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS OR
     NOT (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR (cold_level AND NOT group STREQUAL "test")))
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "HEADERS;LINK;OPTIONS" ${ARGN})
  set(provider dispatchprobe_${group}_headers)
  if(NOT TARGET ${provider})
    file(CONFIGURE OUTPUT ${provider}.cpp CONTENT "")
    add_library(${provider} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${provider}.cpp)
    target_link_libraries(${provider} PRIVATE dispatchprobe_settings ${ARG_LINK})
    target_compile_options(${provider} PRIVATE ${ARG_OPTIONS})
    target_precompile_headers(${provider} PRIVATE ${common_headers} ${ARG_HEADERS})
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    # Otherwise CMake gives the provider -fPIC and the program -fPIE, and Clang refuses the mixture.
    set_target_properties(${provider} ${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  endif()
  target_precompile_headers(${target} REUSE_FROM ${provider})
endfunction()
