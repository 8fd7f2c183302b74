dispatchprobe_component(store HOT APART "^(chunks|writer)" LINK dispatchprobe_builder dispatchprobe_zstd)
