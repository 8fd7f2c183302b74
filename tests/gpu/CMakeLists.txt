dispatchprobe_tests(gpu EXCLUDE "^trace/" LINK dispatchprobe_gpu dispatchprobe_catalog dispatchprobe_workload nlohmann_json::nlohmann_json)
add_dependencies(gpu_tests dispatchprobe)
dispatchprobe_bundle(gpu_tests)
