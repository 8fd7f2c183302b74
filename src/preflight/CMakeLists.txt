dispatchprobe_component(preflight HOT LINK dispatchprobe_gpu simdjson::simdjson)
