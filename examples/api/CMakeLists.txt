# cmake -S THIS_FOLDER -B build -DCMAKE_PREFIX_PATH=WHERE_DISPATCHPROBE_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.16...3.22)
project(list_problems LANGUAGES CXX)

if(NOT TARGET dispatchprobe::dispatchprobe)  # dispatchprobe's own build has it already
  find_package(dispatchprobe 0.1 REQUIRED)
endif()

add_executable(list_problems main.cpp)
target_link_libraries(list_problems PRIVATE dispatchprobe::dispatchprobe)
