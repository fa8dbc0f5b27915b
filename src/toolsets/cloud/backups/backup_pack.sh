# `[ -e ]` cannot tell what is absent from what may not be seen, so the folder above must be open to us.
cd "$1" || exit; shift; count=$#
for path; do
  above=$(dirname "$path"); [ ! -d "$above" ] || (cd "$above") || exit
  if [ -e "$path" ] || [ -h "$path" ]; then set -- "$@" "$path"; fi
done
shift $count; [ $# != 0 ] || { echo 'none of the files to back up is there' >&2; exit 1; }
if [ "$PWD" = / ]; then exec tar -czf - -- "$@"; else exec tar -czhf - -- "$@"; fi
