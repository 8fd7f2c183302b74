dispatchprobe_component(platform LINK dispatchprobe_model $<TARGET_NAME_IF_EXISTS:dispatchprobe_elfutils> ${CMAKE_DL_LIBS})
