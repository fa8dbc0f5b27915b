# PATH KEEP: makes the file's folder and, if the second is not empty, a copy that lasts.
umask 022; mkdir -p "${1%/*}" || exit
[ -z "$2" ] || [ -e "$1.before-opsgate" ] || cp -p "$1" "$1.before-opsgate"
