. ./files_as.sh
printf '%s\0' "$@" | $as xargs -0 stat -L -c '%f %s %d:%i %n' --
