# A CUDA driver for tests, which find it through LD_LIBRARY_PATH.
add_library(stand_in_driver SHARED driver.cpp kernels.cpp)
target_link_libraries(stand_in_driver PRIVATE dispatchprobe_model dispatchprobe_cuda_headers)
target_include_directories(stand_in_driver PRIVATE ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in-driver)

# In a folder of its own, so that a test can go without it.
add_library(stand_in_nvml SHARED nvml.cpp)
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in-nvml)
