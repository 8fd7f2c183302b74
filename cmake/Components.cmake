# Settings shared by everything that the project compiles.
add_library(dispatchprobe_settings INTERFACE)
target_include_directories(dispatchprobe_settings INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(dispatchprobe_settings INTERFACE fmt::fmt Threads::Threads)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # <fmt/core.h> is the light way to fmt::format in fmt 9 and 10. Later versions need asking.
  target_compile_definitions(dispatchprobe_settings INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
if(NOT MSVC)
  # Designated initializers leave members at their defaults on purpose.
  target_compile_options(dispatchprobe_settings INTERFACE -Wall -Wextra -Wpedantic -Wshadow
                         -Wno-missing-field-initializers $<$<BOOL:${DISPATCHPROBE_WERROR}>:-Werror>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 raises these inside std::string and std::optional when it optimizes.
  target_compile_options(dispatchprobe_settings INTERFACE -Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_UNITY_BUILD)
  # A unity build includes each .cpp file, which g++ then mistakes for a header.
  target_compile_options(dispatchprobe_settings INTERFACE -Wno-subobject-linkage)
endif()
if(DISPATCHPROBE_SANITIZE)
  target_compile_options(dispatchprobe_settings INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(dispatchprobe_settings INTERFACE -fsanitize=address,undefined)
endif()

# Sets RESULT to every .cpp file below the calling folder, less those that match EXCLUDE unless that is empty.
function(dispatchprobe_sources result exclude)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(exclude)
    list(FILTER sources EXCLUDE REGEX ${exclude})
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# dispatchprobe_component(NAME [EXCLUDE regex] [LINK libraries...])
# Makes the static library dispatchprobe_NAME from every .cpp file below the calling folder.
function(dispatchprobe_component name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "LINK" ${ARGN})
  dispatchprobe_sources(sources "${ARG_EXCLUDE}")
  if(sources)
    add_library(dispatchprobe_${name} STATIC ${sources})
    target_link_libraries(dispatchprobe_${name} PUBLIC dispatchprobe_settings ${ARG_LINK})
  else()
    add_library(dispatchprobe_${name} INTERFACE)
    target_link_libraries(dispatchprobe_${name} INTERFACE dispatchprobe_settings ${ARG_LINK})
  endif()
endfunction()
