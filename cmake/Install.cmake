# What `cmake --install` and CPack put where. docs/installing.md has the layout.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
option(DISPATCHPROBE_PORTABLE "Install the libraries of the conda environment too, as scripts/package does" OFF)

include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)

install(TARGETS dispatchprobe)
install(FILES LICENSE NOTICE README.md TYPE DOC)
# The examples' top CMake file works only within this build.
install(DIRECTORY docs schemas examples TYPE DOC USE_SOURCE_PERMISSIONS
        REGEX "/examples/CMakeLists\\.txt$|/__pycache__$" EXCLUDE)
if(WIN32)
  install(TARGETS dispatchprobe_inject DESTINATION ${CMAKE_INSTALL_BINDIR})
  return()
endif()

# The tool looks here from its own folder, whatever the distribution calls its library folder.
cmake_path(SET private_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../lib/dispatchprobe)
install(TARGETS dispatchprobe_inject DESTINATION ${private_folder})

# The installed API is a shared library, so that its users need none of the packages that building it did.
# Its structs may gain members in any minor version, which therefore names the file.
add_library(dispatchprobe_shared SHARED $<TARGET_OBJECTS:dispatchprobe_jobs>)
set_target_properties(dispatchprobe_shared PROPERTIES OUTPUT_NAME dispatchprobe EXPORT_NAME dispatchprobe
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      LINKER_LANGUAGE CXX LINK_DEPENDS ${packaging}/api.map)
target_include_directories(dispatchprobe_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(dispatchprobe_shared INTERFACE cxx_std_17)
target_link_libraries(dispatchprobe_shared PRIVATE dispatchprobe_jobs)
target_link_options(dispatchprobe_shared PRIVATE LINKER:--version-script=${packaging}/api.map)
install(TARGETS dispatchprobe_shared EXPORT api)
install(DIRECTORY include/ TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dispatchprobe)
write_basic_package_version_file(dispatchprobeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT api NAMESPACE dispatchprobe:: FILE dispatchprobeConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/dispatchprobeConfigVersion.cmake DESTINATION ${package_folder})

# install_output(FILE ARGUMENT...): installs what the tool prints, given those arguments, as FILE below share/.
function(install_output file)
  set(output ${PROJECT_BINARY_DIR}/share/${file})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${output} COMMAND dispatchprobe ${ARGN} > ${output} DEPENDS dispatchprobe VERBATIM)
  target_sources(shell_files PRIVATE ${output})
  install(FILES ${output} DESTINATION ${CMAKE_INSTALL_DATADIR} RENAME ${file})
endfunction()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "The man page and shell completion are left out. Set CMAKE_CROSSCOMPILING_EMULATOR to make them.")
else()
  add_custom_target(shell_files ALL)
  install_output(man/man1/dispatchprobe.1 manual)
  install_output(bash-completion/completions/dispatchprobe completion bash)
  install_output(fish/vendor_completions.d/dispatchprobe.fish completion fish)
  install_output(zsh/site-functions/_dispatchprobe completion zsh)
endif()

if(DISPATCHPROBE_PORTABLE)
  # The program that links the API loads its own C++ runtime first, and that may be older than this compiler's.
  target_link_options(dispatchprobe_shared PRIVATE -static-libstdc++)
  install(CODE "execute_process(COMMAND [[${packaging}/carry_libraries.sh]] [[$<TARGET_FILE:dispatchprobe>]]
                [[${CUDA_ROOT}]] \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" COMMAND_ERROR_IS_FATAL ANY)")
else()
  set_target_properties(dispatchprobe dispatchprobe_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

include(${packaging}/Packages.cmake)
