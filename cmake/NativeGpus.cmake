# dispatchprobe_native_gpus(RESULT KNOWN...)
# Sets RESULT to the architectures of this machine's GPUs, or to "all" where it has one that the toolkit does not know
# or nvidia-smi does not name. With no GPU the kernels never run, so any one architecture will do.
function(dispatchprobe_native_gpus result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE output RESULT_VARIABLE status ERROR_QUIET TIMEOUT 30)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" found "${output}")
  list(TRANSFORM found REPLACE "\\." "")
  list(REMOVE_DUPLICATES found)
  set(unknown ${found})
  list(REMOVE_ITEM unknown ${ARGN})
  if(status EQUAL 0 AND found AND NOT unknown)
    set(${result} ${found} PARENT_SCOPE)
  elseif(status EQUAL 0 OR EXISTS /dev/nvidiactl OR EXISTS /dev/dxg)
    set(${result} all PARENT_SCOPE)
  else()
    set(${result} 90 PARENT_SCOPE)
  endif()
endfunction()
