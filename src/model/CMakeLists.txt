dispatchprobe_component(model)
configure_file(version.hpp.in ${PROJECT_BINARY_DIR}/generated/model/version.hpp)
target_include_directories(dispatchprobe_model PUBLIC ${PROJECT_BINARY_DIR}/generated)
