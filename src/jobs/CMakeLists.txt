dispatchprobe_component(jobs LINK dispatchprobe_workload dispatchprobe_gpu dispatchprobe_record dispatchprobe_formats
                        dispatchprobe_analysis dispatchprobe_twin dispatchprobe_preflight dispatchprobe_report
                        cereal::cereal)

dispatchprobe_embed_matching(dispatchprobe_jobs demo_recordings demos/*.dprobe)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ raises this wrongly when it optimizes the destructor of a std::variant that holds strings.
  set_source_files_properties(workers/worker.cpp check/check.cpp PROPERTIES COMPILE_OPTIONS -Wno-free-nonheap-object)
endif()
