file(GLOB TARGETS CONFIGURE_DEPENDS *.c)
list(FILTER TARGETS EXCLUDE REGEX "/(replay|mutate)\\.c$")
add_library(fuzz_targets OBJECT ${TARGETS} )
target_link_libraries(fuzz_targets PUBLIC core)

add_executable(fuzz-replay replay.c)
target_link_libraries(fuzz-replay PRIVATE fuzz_targets)

# Needs clang, so only tests/fuzz/run builds it.
add_executable(fuzzer EXCLUDE_FROM_ALL mutate.c)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
