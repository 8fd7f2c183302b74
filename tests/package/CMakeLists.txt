if(NOT PROJECT_IS_TOP_LEVEL OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR DISPATCHPROBE_SANITIZE)
  return()
endif()
set(packages ${CMAKE_CURRENT_BINARY_DIR}/${PROJECT_VERSION})

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
add_test(NAME pack COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake -B ${packages})
add_test(NAME packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packed.sh ${packages})
set_tests_properties(pack PROPERTIES FIXTURES_SETUP packed)
set_tests_properties(packages PROPERTIES FIXTURES_REQUIRED packed)
set_tests_properties(install packages PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})

add_test(NAME make_wheel COMMAND ${PROJECT_SOURCE_DIR}/packaging/make_wheel.py ${PROJECT_BINARY_DIR} ${packages}-wheel)
add_test(NAME wheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh ${packages}-wheel ${PROJECT_BINARY_DIR}/tracing-stand-ins)
set_tests_properties(make_wheel PROPERTIES FIXTURES_SETUP wheel_made)
set_tests_properties(wheel PROPERTIES FIXTURES_REQUIRED wheel_made)

# The tests build these in a project of their own. Naming them here puts them before clang-tidy.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/use_api.cpp consumer/load_injected.cpp)
target_link_libraries(package_consumer PRIVATE dispatchprobe::dispatchprobe)
set_target_properties(package_consumer PROPERTIES UNITY_BUILD OFF)
