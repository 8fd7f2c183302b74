dispatchprobe_tests(cli LINK dispatchprobe_cli LibArchive::LibArchive)
add_dependencies(cli_tests dispatchprobe stand_in_driver)
target_compile_definitions(cli_tests PRIVATE DISPATCHPROBE_NVCC="${NVCC}")
