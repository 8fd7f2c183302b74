# dispatchprobe_embed(TARGET FUNCTION FILE...)
# Compiles the files into TARGET. Declare `std::span<const EmbeddedFile> FUNCTION();` (base/embedded.hpp) to read them.
function(dispatchprobe_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} "-DFILES=${ARGN}"
            -P ${PROJECT_SOURCE_DIR}/cmake/WriteEmbedded.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/WriteEmbedded.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# dispatchprobe_embed_matching(TARGET FUNCTION PATTERN)
# The same, for every file of the calling folder that matches PATTERN.
function(dispatchprobe_embed_matching target function pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  dispatchprobe_embed(${target} ${function} ${files})
endfunction()
