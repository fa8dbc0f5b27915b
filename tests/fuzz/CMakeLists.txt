file(GLOB TARGETS CONFIGURE_DEPENDS *.c)
list(FILTER TARGETS EXCLUDE REGEX "/(replay|mutate|growth)\\.c$")
add_library(fuzz_targets OBJECT ${TARGETS})
target_link_libraries(fuzz_targets PUBLIC core)

# Each WRAP(name) in the sources replaces that function of the product.
foreach(source ${TARGETS})
  file(STRINGS ${source} lines REGEX "^WRAP")
  string(REGEX REPLACE "WRAP\\(([a-z_]+)\\)\\\\?" "LINKER:--wrap=\\1" options "${lines}")
  target_link_options(fuzz_targets INTERFACE ${options})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${TARGETS})

add_executable(fuzz-replay replay.c)
target_link_libraries(fuzz-replay PRIVATE fuzz_targets)

add_executable(fuzz-growth EXCLUDE_FROM_ALL growth.c)
target_link_libraries(fuzz-growth PRIVATE fuzz_targets)

# Needs clang, so only tests/fuzz/run builds it.
add_executable(fuzzer EXCLUDE_FROM_ALL mutate.c)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
