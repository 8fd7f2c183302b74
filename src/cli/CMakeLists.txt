dispatchprobe_component(cli EXCLUDE "^main.cpp$" LINK dispatchprobe_jobs CLI11::CLI11)

# The linker keeps the first copy of a template that it meets, which must be the optimized one.
get_property(hot_objects GLOBAL PROPERTY dispatchprobe_hot_objects)
add_executable(dispatchprobe main.cpp ${hot_objects})
target_link_libraries(dispatchprobe PRIVATE dispatchprobe_cli)
