# The table of programs is plain text, and goes into the binary as one array.
file(GLOB COMMAND_TABLES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/programs/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${COMMAND_TABLES})
set(COMMAND_BYTES "")
foreach(table ${COMMAND_TABLES})
  file(READ ${table} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," hex "${hex}")
  string(APPEND COMMAND_BYTES "${hex}\n")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/command_table.c
  CONTENT "const unsigned char command_table_text[] = {\n${COMMAND_BYTES}0};\n")
target_sources(core PRIVATE ${CMAKE_BINARY_DIR}/command_table.c)
