dispatchprobe_tests(layout)
