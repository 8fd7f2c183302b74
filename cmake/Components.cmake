# Settings shared by everything that the project compiles.
add_library(dispatchprobe_settings INTERFACE)
target_include_directories(dispatchprobe_settings INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(dispatchprobe_settings INTERFACE fmt::fmt Threads::Threads)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # <fmt/core.h> is the light way to fmt::format in fmt 9 and 10. Later versions need asking.
  target_compile_definitions(dispatchprobe_settings INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_CXX_FLAGS_RELEASE STREQUAL "-O3 -DNDEBUG" AND NOT WIN32)
  # Most of the code runs once a report, and compiles far faster at -Og. Flags that the user chose are left alone.
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(cold_level -Og)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    string(APPEND CMAKE_CXX_FLAGS_RELEASE " --param=ggc-min-heapsize=1048576")  # collect no garbage below 1 GiB
  endif()
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT WIN32)
  # Nothing replaces our functions at load time, so g++ may inline them and need not keep a copy.
  target_compile_options(dispatchprobe_settings INTERFACE -fno-semantic-interposition -fvisibility-inlines-hidden)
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
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # libstdc++ 12's own stable_sort calls a function that it has deprecated.
  target_compile_options(dispatchprobe_settings INTERFACE -Wno-deprecated-declarations)
endif()
if(WIN32)
  target_compile_definitions(dispatchprobe_settings INTERFACE NOMINMAX NOGDI WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
  # The manifest makes a program's arguments UTF-8.
  target_sources(dispatchprobe_settings INTERFACE
                 $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${PROJECT_SOURCE_DIR}/cmake/windows/program.rc>)
endif()
if(MSVC)
  target_compile_options(dispatchprobe_settings INTERFACE /utf-8 /permissive- /Zc:preprocessor /bigobj)
  target_compile_definitions(dispatchprobe_settings INTERFACE _CRT_SECURE_NO_WARNINGS)
  target_link_options(dispatchprobe_settings INTERFACE /MANIFEST:NO /STACK:8388608)
elseif(MINGW)
  target_compile_options(dispatchprobe_settings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
  target_link_options(dispatchprobe_settings INTERFACE -static LINKER:--stack,8388608)  # as deep a stack as on Linux
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_library(dispatchprobe_utf8_paths OBJECT ${PROJECT_SOURCE_DIR}/cmake/windows/utf8_paths.cpp)
    target_link_libraries(dispatchprobe_settings INTERFACE $<TARGET_OBJECTS:dispatchprobe_utf8_paths>)
    target_link_options(dispatchprobe_settings INTERFACE LINKER:--wrap=mbrtowc)
  endif()
endif()
if(DISPATCHPROBE_SANITIZE)
  target_compile_options(dispatchprobe_settings INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(dispatchprobe_settings INTERFACE -fsanitize=address,undefined)
endif()
if(DISPATCHPROBE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # The stand-ins for NVIDIA's libraries declare opaque handles with types of their own. g++ has no such check.
  target_compile_options(dispatchprobe_settings INTERFACE -fno-sanitize=function
                         -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/sanitizer-ignore.txt)
endif()

include(PrecompiledHeaders)

# Sets RESULT to every .cpp file below the calling folder, less those that match EXCLUDE unless that is empty.
# A name that has _posix or _windows in it is for that system alone.
function(dispatchprobe_sources result exclude)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "_posix[._]")
  else()
    list(FILTER sources EXCLUDE REGEX "_windows[._]")
  endif()
  if(exclude)
    list(FILTER sources EXCLUDE REGEX ${exclude})
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# dispatchprobe_component(NAME [HOT] [EXCLUDE regex] [APART regex] [LINK libraries...])
# Makes the static library dispatchprobe_NAME from every .cpp file below the calling folder. HOT is for code that runs
# for every record or launch. A unity build makes one object, and another of the files that match APART, so that the
# injected library links only what it uses.
function(dispatchprobe_component name)
  cmake_parse_arguments(ARG "HOT" "EXCLUDE;APART" "LINK" ${ARGN})
  dispatchprobe_sources(sources "${ARG_EXCLUDE}")
  add_library(dispatchprobe_${name} STATIC ${sources})
  target_link_libraries(dispatchprobe_${name} PUBLIC dispatchprobe_settings ${ARG_LINK})
  if(cold_level AND NOT ARG_HOT)
    target_compile_options(dispatchprobe_${name} PRIVATE ${cold_level})
    dispatchprobe_precompile(dispatchprobe_${name} cold OPTIONS ${cold_level})
  else()
    dispatchprobe_precompile(dispatchprobe_${name} source)
  endif()
  if(cold_level AND ARG_HOT)
    set_property(GLOBAL APPEND PROPERTY dispatchprobe_hot_objects $<TARGET_OBJECTS:dispatchprobe_${name}>)
  endif()
  set_target_properties(dispatchprobe_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
  if(ARG_APART)
    list(FILTER sources INCLUDE REGEX ${ARG_APART})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP apart)
  endif()
endfunction()
