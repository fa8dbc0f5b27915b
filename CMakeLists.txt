cmake_minimum_required(VERSION 3.22)
project(opsgate VERSION 0.2.0 LANGUAGES C)

set(OPSGATE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(OPSGATE_TESTS "Build the test programs too" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 OPSGATE_VERSION="${PROJECT_VERSION}")
add_compile_options(
  -Wall -Wextra -Werror -Wshadow -Wformat -Wformat-security -Wvla -Wstrict-prototypes -Wmissing-prototypes
  -Wwrite-strings -Wimplicit-fallthrough -Wno-missing-field-initializers
  -fstack-protector-strong -fstack-clash-protection)
add_link_options(-pie LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)
if(OPSGATE_SANITIZE)
  add_compile_options(-O1 -fsanitize=${OPSGATE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${OPSGATE_SANITIZE})
else()
  # A number from a host that lies may overflow. That must give a wrong figure, and nothing worse.
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fwrapv)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET jansson>=2.13 sqlite3>=3.35 yaml-0.1 nettle zlib)

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER SOURCES EXCLUDE REGEX "/src/main\\.c$")
add_library(core STATIC ${SOURCES})
target_include_directories(core PUBLIC src)
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES Threads::Threads m ${CMAKE_DL_LIBS})

# Puts a text into the binary as `const char SYMBOL[]`.
function(embed_text symbol text)
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  set_property(GLOBAL APPEND_STRING PROPERTY EMBEDDED "const char ${symbol}[] = {${bytes}0};\n")
endfunction()

# The same for the content of these files, one after the other.
function(embed_files symbol)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(APPEND all "${text}")
  endforeach()
  embed_text(${symbol} "${all}")
endfunction()

# A part that needs more, such as generated sources, says so in a build.cmake of its own.
file(GLOB_RECURSE PARTS CONFIGURE_DEPENDS src/*/build.cmake)
foreach(part ${PARTS})
  include(${part})
endforeach()
get_property(embedded GLOBAL PROPERTY EMBEDDED)
file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/embedded.c CONTENT "${embedded}")
target_sources(core PRIVATE ${CMAKE_BINARY_DIR}/embedded.c)

add_executable(opsgate src/main.c)
target_link_libraries(opsgate PRIVATE core)
include(packaging/install.cmake)

if(OPSGATE_TESTS)
  add_subdirectory(tests)
endif()
