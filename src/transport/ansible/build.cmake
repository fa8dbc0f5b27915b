# The callback plugin travels inside the binary, as a list of bytes.
set(plugin ${CMAKE_CURRENT_LIST_DIR}/opsgate_events.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plugin})
file(READ ${plugin} plugin_hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," plugin_bytes "${plugin_hex}")
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/ansible_plugin.c CONTENT "const char ansible_plugin[] = {${plugin_bytes}0};\n")
target_sources(core PRIVATE ${CMAKE_BINARY_DIR}/ansible_plugin.c)
