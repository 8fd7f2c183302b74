dispatchprobe_component(watch LINK dispatchprobe_gpu dispatchprobe_formats dispatchprobe_report dispatchprobe_measure
                        $<TARGET_NAME_IF_EXISTS:dispatchprobe_ncurses>)
