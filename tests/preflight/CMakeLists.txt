dispatchprobe_tests(preflight LINK dispatchprobe_jobs)
    add_dependencies(preflight_tests dispatchprobe stand_in_driver stand_in_nvml)
