dispatchprobe_component(store APART "^(chunks|writer)" LINK dispatchprobe_builder dispatchprobe_zstd)
