# A toolchain file for 64-bit Arm Linux (Jetson, Grace), with Debian's cross compiler. Set CMAKE_SYSROOT to a folder
# that has the libraries for Arm. The host's CUDA toolkit serves, as only its headers and device code are used.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
