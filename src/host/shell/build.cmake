file(GLOB COMMAND_TABLES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/programs/*.txt)
embed_files(command_table_text ${COMMAND_TABLES})
