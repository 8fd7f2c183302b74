dispatchprobe_component(test_support EXCLUDE "^posix_regex/" LINK dispatchprobe_platform GTest::gtest)
target_include_directories(dispatchprobe_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
set_property(SOURCE places.cpp PROPERTY COMPILE_DEFINITIONS DISPATCHPROBE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
