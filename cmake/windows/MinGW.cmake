# The toolchain file of scripts/windows.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# GNU's archiver and linker take minutes over the sections of unoptimized C++, and LLVM's a second.
set(CMAKE_AR llvm-ar)
set(CMAKE_RANLIB llvm-ranlib)
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-B\"${CMAKE_CURRENT_LIST_DIR}/linker\" -fno-use-linker-plugin")
endforeach()
