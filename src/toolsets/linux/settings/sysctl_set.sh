# FILE VALUE: sets it, and prints what the kernel has made of it.
printf '%s\n' "$2" >"$1" && cat "$1"
