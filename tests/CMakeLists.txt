find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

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
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE dispatchprobe_test_support GTest::gmock GTest::gtest_main rapidcheck
                        ${ARG_LINK})
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1
           --gtest_output=xml:${PROJECT_BINARY_DIR}/test-results/${name}.xml)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt$" "")
list(REMOVE_ITEM folders support)
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
