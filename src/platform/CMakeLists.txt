dispatchprobe_component(platform APART "^(symbol|unwinder|thread_sampler)"
                        LINK dispatchprobe_model $<TARGET_NAME_IF_EXISTS:dispatchprobe_elfutils> ${CMAKE_DL_LIBS})
