# A call that passes its memory bound is unwound: see memory.h. With this flag, SCOPED variables are released on the way.
target_compile_options(core PUBLIC -fexceptions)
target_link_options(core PUBLIC -static-libgcc)
foreach(function mutex_lock mutex_trylock mutex_timedlock mutex_clocklock mutex_unlock once)
  target_link_options(core PUBLIC LINKER:--wrap=pthread_${function})
endforeach()
