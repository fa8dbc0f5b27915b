. ./files_as.sh
program=$1 limit=$2; shift 2
printf '%s\0' "$@" | $as xargs -0 "$program" -v -c "$limit" --
