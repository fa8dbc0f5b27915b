pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_executable(opsgate-probe probe/probe.c)
target_link_libraries(opsgate-probe PRIVATE core)
add_executable(provider-probe probe/provider.c)
target_link_libraries(provider-probe PRIVATE core)

file(GLOB UNIT_TESTS CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${UNIT_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE core PkgConfig::CMOCKA)
  file(STRINGS ${source} uses_made_up_hosts REGEX "^#include \"made_up.h\"")
  if(uses_made_up_hosts)
    target_link_libraries(${name} PRIVATE fuzz_targets)
  endif()
endforeach()

add_library(tripwire MODULE faults/tripwire.c)
target_compile_options(tripwire PRIVATE -fno-sanitize=all)
target_link_options(tripwire PRIVATE -fno-sanitize=all)
target_link_libraries(tripwire PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(fuzz)
