# A CUDA driver and an NVML for tests, which find them through the loader's path. Each is in a folder of its own, so
# that a test can go without it.
dispatchprobe_stand_in(stand_in_driver stand-in-driver libcuda.so.1 nvcuda.dll driver.cpp kernels.cpp queues.cpp)
target_link_libraries(stand_in_driver PRIVATE dispatchprobe_model)

dispatchprobe_stand_in(stand_in_nvml stand-in-nvml libnvidia-ml.so.1 nvml.dll nvml.cpp)
