# This account's id, then each process's descriptors, program and working folder, as links.
# shellcheck disable=SC2010
id -u; { ls -l /proc/[0-9]*/fd/ /dev/null; ls -ld /proc/[0-9]*/cwd /proc/[0-9]*/exe; } 2>/dev/null | grep -a -e '^/proc/' -e ' -> /'; :
