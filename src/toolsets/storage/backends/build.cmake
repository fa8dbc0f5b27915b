pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/xiraid.pb-c.c ${generated}/xiraid.pb-c.h
  COMMAND ${PROTOC_C} --c_out=${generated} --proto_path=${CMAKE_CURRENT_LIST_DIR} xiraid.proto
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/xiraid.proto)
target_sources(core PRIVATE ${generated}/xiraid.pb-c.c)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/xiraid_client.c PROPERTIES
  COMPILE_OPTIONS "-isystem;${generated}" OBJECT_DEPENDS ${generated}/xiraid.pb-c.h)
target_link_libraries(core PUBLIC PkgConfig::PROTOBUF_C)
