# What `cmake --install` puts in place. scripts/package builds the Debian package from the same rules.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)
set(staged ${PROJECT_BINARY_DIR}/staged)

# Made while installing, since only then is the prefix known. The pages and completions come from the program.
install(CODE "set(program \"$<TARGET_FILE:opsgate>\")
  set(staged \"${staged}\")
  set(bindir \"${CMAKE_INSTALL_BINDIR}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/stage.cmake\")")

install(TARGETS opsgate)
install(DIRECTORY ${staged}/man/ TYPE MAN)
install(FILES ${staged}/bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME opsgate)
install(FILES ${staged}/zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _opsgate)
install(FILES ${staged}/fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d RENAME opsgate.fish)
install(FILES ${staged}/opsgate.service DESTINATION lib/systemd/system)
install(FILES packaging/opsgate.sysusers DESTINATION lib/sysusers.d RENAME opsgate.conf)
install(FILES packaging/config.yaml packaging/environment DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(DIRECTORY docs/ TYPE DOC)
install(FILES CHANGELOG.md TYPE DOC)

# What `sudo cmake --install` leaves in the build folder must not be in the way of its owner's next install.
install(CODE "file(REMOVE_RECURSE \"${staged}\" \"${PROJECT_BINARY_DIR}/install_manifest.txt\")")
