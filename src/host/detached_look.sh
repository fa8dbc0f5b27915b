# Prints "absent", "running", "died" or the exit status, and then the end of the log.
cd "$1" 2>/dev/null && [ "$(cat id)" = "$2" ] || { echo absent; exit; }
if [ -e begun ] && flock -n alive true; then cat status 2>/dev/null || echo died
else echo running; fi
tail -c 8192 log
