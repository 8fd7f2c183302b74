if(NOT DISPATCHPROBE_CROSS_DEPENDENCIES)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
endif()

# Tests take longer to optimize than to run. The code under test keeps the build's own level.
if(NOT MSVC)
  add_compile_options($<$<CONFIG:Release>:-O0>)
endif()

add_subdirectory(support)

# dispatchprobe_tests(NAME [EXCLUDE regex] [LINK libraries...])
# Makes the program NAME_tests from every .cpp file below the calling folder.
function(dispatchprobe_tests name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "LINK" ${ARGN})
  dispatchprobe_sources(sources "${ARG_EXCLUDE}")
  foreach(source IN LISTS sources)
    file(STRINGS ${source} needs_rapidcheck REGEX "^#include <rapidcheck")
    if(needs_rapidcheck AND NOT TARGET rapidcheck)
      list(REMOVE_ITEM sources ${source})
    endif()
  endforeach()
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE dispatchprobe_test_support GTest::gmock GTest::gtest_main
                        $<TARGET_NAME_IF_EXISTS:rapidcheck> ${ARG_LINK})
  dispatchprobe_precompile(${name}_tests test HEADERS <gmock/gmock.h> <random> LINK GTest::gmock)
  # Relative, since under Wine GoogleTest takes a path with no drive for relative anyway.
  file(RELATIVE_PATH results ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_BINARY_DIR}/test-results)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1 --gtest_output=xml:${results}/${name}.xml)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "RC_PARAMS=string_prepend:seed=1 ")
endfunction()

# dispatchprobe_stand_in(TARGET FOLDER LINUX_NAME WINDOWS_NAME SOURCE...)
# Makes a shared library that passes for one of NVIDIA's, in this folder of the build.
function(dispatchprobe_stand_in target folder linux_name windows_name)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE dispatchprobe_settings dispatchprobe_cuda_headers ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" WINDOWS_EXPORT_ALL_SYMBOLS ON
                        OUTPUT_NAME $<IF:$<BOOL:${WIN32}>,${windows_name},${linux_name}> ARCHIVE_OUTPUT_NAME ${target}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt$" "")
list(REMOVE_ITEM folders support)
if(DISPATCHPROBE_SANITIZE)
  list(REMOVE_ITEM folders gpu)  # the driver does not start under AddressSanitizer
  list(REMOVE_ITEM folders layout scripts)  # these run none of the product's code
endif()
if(WIN32)
  list(REMOVE_ITEM folders api cli gpu layout package scripts)  # these need a POSIX shell, the compiler or a GPU
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
