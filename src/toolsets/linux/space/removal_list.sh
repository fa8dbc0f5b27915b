# $1 roots follow, and then find's tests. A name can hold a newline and never "//", so "//\n" ends a line.
roots=$1; shift
for word; do shift; if [ $((roots -= 1)) -lt 0 ] || [ -e "$word" ] || [ -h "$word" ]; then set -- "$@" "$word"; fi; done
case $1 in /*) find "$@" -exec stat -c '%f %d:%i %.9W %h %s %b %Y %n//' {} +;; esac
