add_executable(list_problems main.cpp)
target_link_libraries(list_problems PRIVATE dispatchprobe::dispatchprobe)
