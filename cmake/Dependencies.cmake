find_package(Threads REQUIRED)
if(DISPATCHPROBE_CROSS_DEPENDENCIES)
  include(windows/CrossDependencies)
else()
  find_package(fmt 9 REQUIRED)
  find_package(CLI11 2 REQUIRED)
  find_package(cereal REQUIRED)
  find_package(nlohmann_json 3.9 REQUIRED)
  find_package(simdjson REQUIRED)
  find_package(tomlplusplus REQUIRED)
  find_package(SQLite3 REQUIRED)
  find_package(ZLIB REQUIRED)
  find_package(LibArchive 3.3.3 REQUIRED)  # the first that reads zstd

  # Not every distribution ships zstd's CMake package.
  find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
  find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
  add_library(dispatchprobe_zstd INTERFACE)
  target_include_directories(dispatchprobe_zstd SYSTEM INTERFACE ${ZSTD_INCLUDE_DIR})
  target_link_libraries(dispatchprobe_zstd INTERFACE ${ZSTD_LIBRARY})

  if(DISPATCHPROBE_PORTABLE)
    # The shared libarchive needs libxml2 and ICU for formats that are not read, and they would treble the tarball.
    cmake_path(REPLACE_FILENAME LibArchive_LIBRARY libarchive.a OUTPUT_VARIABLE static_archive)
    set_target_properties(LibArchive::LibArchive PROPERTIES IMPORTED_LOCATION ${static_archive}
                          INTERFACE_LINK_LIBRARIES "bz2;crypto;iconv;lz4;lzma;ZLIB::ZLIB;dispatchprobe_zstd")
  endif()
endif()

if(NOT WIN32)
  find_path(ELFUTILS_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
  find_library(ELFUTILS_LIBRARY dw REQUIRED)
  add_library(dispatchprobe_elfutils INTERFACE)
  target_include_directories(dispatchprobe_elfutils SYSTEM INTERFACE ${ELFUTILS_INCLUDE_DIR})
  target_link_libraries(dispatchprobe_elfutils INTERFACE ${ELFUTILS_LIBRARY})

  # The wide build, for UTF-8. CMake's FindCurses would also link the forms library, and may mix two installations.
  find_path(NCURSES_INCLUDE_DIR curses.h REQUIRED)
  find_library(NCURSES_LIBRARY ncursesw REQUIRED)
  add_library(dispatchprobe_ncurses INTERFACE)
  target_include_directories(dispatchprobe_ncurses SYSTEM INTERFACE ${NCURSES_INCLUDE_DIR})
  target_link_libraries(dispatchprobe_ncurses INTERFACE ${NCURSES_LIBRARY})
  cmake_path(GET NCURSES_LIBRARY PARENT_PATH ncurses_folder)
  target_link_directories(dispatchprobe_ncurses INTERFACE ${ncurses_folder})  # it is a script that names two others
endif()

# The toolkit supplies nvcc and headers only. No CUDA library is linked: all are loaded at run time.
find_program(NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin REQUIRED)
file(REAL_PATH ${NVCC} nvcc_file)
cmake_path(GET nvcc_file PARENT_PATH nvcc_folder)
cmake_path(GET nvcc_folder PARENT_PATH CUDA_ROOT)
add_library(dispatchprobe_cuda_headers INTERFACE)
if(MINGW)
  target_include_directories(dispatchprobe_cuda_headers SYSTEM INTERFACE ${PROJECT_SOURCE_DIR}/cmake/windows/include)
endif()
foreach(header cuda.h cuda_occupancy.h cupti.h nvtx3/nvToolsExt.h)
  string(MAKE_C_IDENTIFIER "INCLUDE_DIR_${header}" folder)
  find_path(${folder} ${header} HINTS ${CUDA_ROOT} REQUIRED
            PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include extras/CUPTI/include)
  target_include_directories(dispatchprobe_cuda_headers SYSTEM INTERFACE ${${folder}})
endforeach()
