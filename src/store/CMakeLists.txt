dispatchprobe_component(store APART "^(chunks|writer)" LINK dispatchprobe_formats dispatchprobe_zstd)
