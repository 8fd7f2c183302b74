cmake_minimum_required(VERSION 3.22)
project(dispatchprobe VERSION 0.1.0 DESCRIPTION "Says why the GPU waited, what to change and what that gains"
        LANGUAGES CXX)

option(DISPATCHPROBE_TESTS "Build the tests" ON)
option(DISPATCHPROBE_WERROR "Treat compiler warnings as errors" OFF)
option(DISPATCHPROBE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(DISPATCHPROBE_CUDA_ARCHITECTURES "all" CACHE STRING "GPU architectures to embed, as in 80;90, or native or all")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH "$ORIGIN/../lib")  # where scripts/bundle puts the shared libraries
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_link_options(LINKER:--disable-new-dtags)  # so that those libraries find each other there too
endif()

if(WIN32)
  enable_language(RC)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Dependencies)
include(Components)
include(Embed)
include(Bundle)

foreach(folder base model platform workload catalog gpu preflight formats store record analysis twin report measure tracing
        watch jobs cli)
  add_subdirectory(src/${folder})
endforeach()
dispatchprobe_bundle(dispatchprobe)

# The public API. Its users see include/ alone.
add_library(dispatchprobe_api INTERFACE)
add_library(dispatchprobe::dispatchprobe ALIAS dispatchprobe_api)
target_include_directories(dispatchprobe_api INTERFACE include)
target_compile_features(dispatchprobe_api INTERFACE cxx_std_17)
target_link_libraries(dispatchprobe_api INTERFACE $<LINK_ONLY:dispatchprobe_jobs>)

if(DISPATCHPROBE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(DISPATCHPROBE_TESTS AND NOT WIN32)
  add_subdirectory(examples)
  add_subdirectory(examples/api)
  add_subdirectory(bench)
endif()

include(Install)
