# What the scripts that describe files share. Every field ends in a NUL: see states.c.
say() { printf '%s\0' "$@"; }
# Each takes a list of names on standard input.
# shellcheck disable=SC2016
nodes() { xargs -0r sh -c 'exec find "$@" '"$1"' -printf "node\0%y\0%m\0%U:%G\0%u:%g\0%s\0%l\0%p\0"' sh 2>/dev/null; }
# shellcheck disable=SC2016
small_files() { xargs -0r sh -c 'exec find "$@" -maxdepth 0 -type f -size '"-$1"' -print0' sh 2>/dev/null; }
sums() { small_files 65536k | xargs -0r sha256sum -z; }
