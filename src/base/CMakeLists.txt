dispatchprobe_component(base HOT)
configure_file(version.hpp.in ${PROJECT_BINARY_DIR}/generated/base/version.hpp)
target_include_directories(dispatchprobe_base PUBLIC ${PROJECT_BINARY_DIR}/generated)
