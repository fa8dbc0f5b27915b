# PATH, and then find's tests. A name can hold a newline and never "//", so "//\n" ends a line.
path=$1; shift
if [ -e "$path" ] || [ -h "$path" ]; then find "$path" -xdev "$@" -exec stat -c '%f %d:%i %h %s %u %g %Y %U:%G%n//' {} +; fi
