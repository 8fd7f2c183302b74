add_subdirectory(rules)
dispatchprobe_component(analysis HOT EXCLUDE "^rules/" LINK dispatchprobe_rules dispatchprobe_catalog dispatchprobe_cuda_headers)
