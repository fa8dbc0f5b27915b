. ./files_as.sh
printf '%s\0' "$@" | $as xargs -0 realpath -m -z --
