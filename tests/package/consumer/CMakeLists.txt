# A user's project, which sees only an installed dispatchprobe.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES CXX)
find_package(dispatchprobe 0.1 REQUIRED)

add_executable(use_api use_api.cpp)
target_link_libraries(use_api PRIVATE dispatchprobe::dispatchprobe)

add_executable(load_injected load_injected.cpp)
target_link_libraries(load_injected PRIVATE ${CMAKE_DL_LIBS})
