# Prints the resolved path, the part after it that does not resolve, and a line for the file and each folder above.
# /proc/self would resolve to readlink's own process, which is gone at once, so it keeps its name.
path=$1 rest=
until real=$(readlink -f -- "$path" && echo .); do
  [ "$path" = / ] && exit 127
  rest=/${path##*/}$rest; path=${path%/*}; path=${path:-/}
done
real=${real%??}
case $real in /proc/[0-9]*) pid=${real#/proc/}; pid=${pid%%/*}
  case $1 in /proc/$pid*) ;; *) [ -e "/proc/$pid" ] || real=/proc/self${real#/proc/"$pid"};; esac;; esac
printf '%s\0%s\0' "$real" "$rest"
[ -z "$rest" ] || stat -L -- "$1" >/dev/null
set -- "$real"; while real=${real%/*}; [ -n "$real" ]; do set -- "$@" "$real"; done
stat -L -c '%f %u %g %s %h %Y %U/%G %n' -- "$@" || [ $? != 127 ]
