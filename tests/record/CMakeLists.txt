# Stand-ins for NVIDIA's libraries, and a program that uses them as a CUDA program would.
set(stand_ins ${PROJECT_BINARY_DIR}/tracing-stand-ins)

function(tracing_stand_in name file_name version folder)
  add_library(tracing_${name} SHARED stand_in/${name}.cpp)
  target_link_libraries(tracing_${name} PRIVATE dispatchprobe_settings dispatchprobe_cuda_headers ${CMAKE_DL_LIBS})
  set_target_properties(tracing_${name} PROPERTIES OUTPUT_NAME ${file_name} SOVERSION ${version} UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY ${stand_ins}/${folder})
endfunction()
tracing_stand_in(cupti cupti 13 toolkit/lib)
tracing_stand_in(driver cuda 1 driver)
tracing_stand_in(nvml nvidia-ml 1 driver)

add_executable(tracing_program stand_in/program.cpp)
target_link_libraries(tracing_program PRIVATE tracing_driver dispatchprobe_settings dispatchprobe_cuda_headers
                      ${CMAKE_DL_LIBS})
target_compile_options(tracing_program PRIVATE -g)  # the tests look for its lines

dispatchprobe_tests(record EXCLUDE "^stand_in/" LINK dispatchprobe_record dispatchprobe_jobs nlohmann_json::nlohmann_json)
add_dependencies(record_tests dispatchprobe dispatchprobe_inject tracing_program tracing_cupti tracing_nvml stand_in_driver)
