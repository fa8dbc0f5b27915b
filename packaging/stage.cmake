# Run by install.cmake, with `program`, `staged` and `bindir` set.
file(REMOVE_RECURSE ${staged})
execute_process(COMMAND ${program} manual ${staged}/man COMMAND_ERROR_IS_FATAL ANY)
foreach(shell bash zsh fish)
  execute_process(COMMAND ${program} completion ${shell} OUTPUT_FILE ${staged}/${shell} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
get_filename_component(bindir ${bindir} ABSOLUTE BASE_DIR ${prefix})
configure_file(${CMAKE_CURRENT_LIST_DIR}/opsgate.service.in ${staged}/opsgate.service @ONLY)
