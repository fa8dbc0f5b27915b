# Prints the ids of this shell and of each process above it: they carry the connection.
pid=$$
while [ "${pid:-0}" -gt 1 ]; do echo "$pid"; pid=$(sed -n 's/^PPid:[[:space:]]*//p' "/proc/$pid/status"); done
