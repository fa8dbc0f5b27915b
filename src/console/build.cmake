set(web ${CMAKE_CURRENT_LIST_DIR}/web)
file(GLOB CONSOLE_FILES CONFIGURE_DEPENDS ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)

set(entries "")
foreach(path ${CONSOLE_FILES})
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER "console_${name}" symbol)
  string(APPEND entries " ASSET(${symbol}, \"${name}\", \"${path}\")")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/console/console_files.h CONTENT "#define CONSOLE_FILES(ASSET)${entries}\n")

set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/assets.c PROPERTIES
  OBJECT_DEPENDS "${CONSOLE_FILES}" INCLUDE_DIRECTORIES ${CMAKE_BINARY_DIR}/console)
