dispatchprobe_component(measure LINK dispatchprobe_workload dispatchprobe_gpu dispatchprobe_record dispatchprobe_twin
                        dispatchprobe_preflight dispatchprobe_report cereal::cereal)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ raises this wrongly when it optimizes the destructor of a std::variant that holds strings.
  target_compile_options(dispatchprobe_measure PUBLIC -Wno-free-nonheap-object)
endif()
