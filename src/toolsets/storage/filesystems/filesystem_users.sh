# GLOB: the processes that have something open under the path, or run from there.
find /proc/[0-9]*/cwd /proc/[0-9]*/exe /proc/[0-9]*/fd -maxdepth 1 \( -lname "$1" -o -lname "$1/*" \) 2>/dev/null |
    cut -d/ -f3 | sort -un | head -n 10 | while read -r pid; do echo "$(cat "/proc/$pid/comm") (pid $pid)"; done
