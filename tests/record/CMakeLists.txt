# Stand-ins for NVIDIA's libraries, and a program that uses them as a CUDA program would.
if(WIN32)
  set(cupti_folder extras/CUPTI/lib64)
else()
  set(cupti_folder lib)
endif()
dispatchprobe_stand_in(tracing_cupti tracing-stand-ins/toolkit/${cupti_folder} libcupti.so.13 cupti64_2025.3.1.dll
                       stand_in/cupti.cpp stand_in/cupti_buffers.cpp stand_in/cupti_counters.cpp)
dispatchprobe_stand_in(tracing_cupti_12 tracing-stand-ins/toolkit/${cupti_folder} libcupti.so.12 cupti64_2025.2.1.dll
                       stand_in/cupti.cpp stand_in/cupti_buffers.cpp)
target_compile_definitions(tracing_cupti PRIVATE STAND_IN_MAJOR=13)
target_compile_definitions(tracing_cupti_12 PRIVATE STAND_IN_MAJOR=12)
dispatchprobe_stand_in(tracing_driver tracing-stand-ins/driver libcuda.so.1 nvcuda.dll stand_in/driver.cpp
                       stand_in/driver.def)

add_executable(tracing_program stand_in/program.cpp)
target_include_directories(tracing_program PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(tracing_program PRIVATE tracing_driver dispatchprobe_settings dispatchprobe_cuda_headers
                      ${CMAKE_DL_LIBS})
# The tests look for its lines. Wine reads no newer DWARF.
target_compile_options(tracing_program PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:$<IF:$<BOOL:${WIN32}>,-gdwarf-2,-g>>)

add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/local_array.cubin
  COMMAND ${NVCC} -cubin -arch=sm_90 ${CMAKE_CURRENT_SOURCE_DIR}/stand_in/local_array.cu -o ${PROJECT_BINARY_DIR}/local_array.cubin
  DEPENDS stand_in/local_array.cu
  VERBATIM)
add_custom_target(sample_cubin DEPENDS ${PROJECT_BINARY_DIR}/local_array.cubin)

dispatchprobe_tests(record EXCLUDE "^stand_in/" LINK dispatchprobe_record dispatchprobe_jobs nlohmann_json::nlohmann_json)
if(DISPATCHPROBE_SANITIZE)
  set_property(TEST record APPEND PROPERTY ENVIRONMENT DISPATCHPROBE_PYTHONS=none)  # Python cannot load a sanitized library
endif()
add_dependencies(record_tests dispatchprobe dispatchprobe_inject tracing_program tracing_cupti tracing_cupti_12
                 stand_in_driver stand_in_nvml sample_cubin)

if(NOT WIN32)
  add_executable(fixed_addresses stand_in/fixed_addresses.cpp)
  set_target_properties(fixed_addresses PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(fixed_addresses PRIVATE -fno-pie)
  target_link_options(fixed_addresses PRIVATE -no-pie)
  target_include_directories(fixed_addresses PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fixed_addresses PRIVATE tracing_driver dispatchprobe_settings dispatchprobe_cuda_headers)
  add_dependencies(record_tests fixed_addresses)
endif()
