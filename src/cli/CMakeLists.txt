dispatchprobe_component(cli EXCLUDE "^main.cpp$" LINK dispatchprobe_jobs CLI11::CLI11)

add_executable(dispatchprobe main.cpp)
target_link_libraries(dispatchprobe PRIVATE dispatchprobe_cli)
