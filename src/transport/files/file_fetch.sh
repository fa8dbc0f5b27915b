# Opens first and asks the kernel what was opened, so a link swapped in meanwhile gains nothing.
exec 5<"$1"
opened=$(readlink /proc/self/fd/5)
case $1 in /proc/self/*) opened=/proc/self/${opened#/proc/*/};; esac
[ "$opened" = "$1" ] && [ "$(stat -L -c %f /proc/self/fd/5)" = "$2" ] || exit 75
if [ -n "$5" ]; then gzip -dc <&5 | head -c "$4"
elif [ "$3" = 1 ]; then head -c "$4" <&5
else tail -c "+$3" <&5 | head -c "$4"; fi
