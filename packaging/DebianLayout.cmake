# Run by CPack on the installed files, before it packs them. Moves a few to where Debian looks for them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

file(READ ${share}/doc/dispatchprobe/NOTICE notice)
file(WRITE ${share}/doc/dispatchprobe/copyright
     "${notice}\nThe Apache License is in /usr/share/common-licenses/Apache-2.0.\n")

if(EXISTS ${share}/man)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  execute_process(COMMAND gzip -9 --no-name ${share}/man/man1/dispatchprobe.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
