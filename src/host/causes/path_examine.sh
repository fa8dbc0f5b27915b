# Prints KEY=VALUE lines on the path $3, and on what the user $1 of the group $2 may do with it.
# It prints no content but the program after a #!. The inner shell expands its own arguments.
# shellcheck disable=SC2016
user=$1 group=$2 path=$3 at=$3
while [ ! -e "$at" ] && [ ! -h "$at" ]; do at=${at%/*}; at=${at:-/}; done
[ "$at" = "$path" ] || [ ! -d "$at" ] || [ -x "$at" ] || exit 1
echo "at=$at"
if [ ! -e "$at" ]; then echo "dangles=$(readlink -- "$at")"; exit; fi
stat -L -c 'mode=%a
owner=%U:%G' -- "$at"
stat -f -c 'free=%a
inodes=%c
free_inodes=%d' -- "$at"
[ ! -d "$at" ] || echo folder=yes
echo "attributes=$(lsattr -d -- "$at" 2>/dev/null | cut -d' ' -f1)"
echo "mount=$(findmnt -n -o OPTIONS -T "$at" 2>/dev/null | tail -n 1)"
if [ -f "$at" ]; then
  case $at in *.pid|*.lock)
    read -r pid _ <"$at"
    case $pid in ''|*[!0-9]*) ;; *) [ -d "/proc/$pid" ] || [ ! -d /proc/1 ] || echo stale=yes;; esac;;
  esac
  line=$(head -c 200 -- "$at" 2>/dev/null | sed -n '1s/^#! *\(\/[^[:blank:]]*\).*/\1/p')
  case $line in *"$(printf '\r')") echo crlf=yes;; ?*) [ -e "$line" ] || echo "interpreter=$line";; esac
fi
set -- sh -c 'up=$0 closed=
  while up=${up%/*}; [ -n "$up" ]; do [ -x "$up" ] || closed=$up; done
  [ -z "$closed" ] || stat -L -c "closed=%n
closed_rights=%U:%G %a" -- "$closed"
  printf can=; for right in r w x; do test "-$right" "$0" && printf %s "$right"; done; echo' "$at"
uid=$(id -u -- "$user" 2>/dev/null) || exit 0
if [ "$(id -u)" = "$uid" ]; then "$@"
elif [ "$(id -u)" = 0 ]; then setpriv --reuid "$uid" --regid "${group:-$(id -g -- "$user")}" --init-groups "$@"; fi
exit 0
