dispatchprobe_component(platform LINK dispatchprobe_model ${CMAKE_DL_LIBS})
