# Only its header: the library is loaded on first use.
pkg_check_modules(LIBPQ REQUIRED libpq)
target_include_directories(core SYSTEM PRIVATE ${LIBPQ_INCLUDE_DIRS})
