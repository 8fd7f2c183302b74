dispatchprobe_component(watch LINK dispatchprobe_gpu dispatchprobe_formats dispatchprobe_report
                        $<TARGET_NAME_IF_EXISTS:dispatchprobe_ncurses>)
