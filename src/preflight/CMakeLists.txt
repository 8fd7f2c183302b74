dispatchprobe_component(preflight LINK dispatchprobe_gpu simdjson::simdjson)
