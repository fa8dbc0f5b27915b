# Every copy is made before the first is put in place, so that a full disk changes nothing.
set -e; new=$1/new suffix=${1##*/}; shift
trap 'for path; do rm -rf "$path.$suffix"; done' EXIT
there() { [ -e "$1" ] || [ -h "$1" ]; }
for path; do
  there "$new$path" || continue
  mkdir -p "${path%/*}"; cp -dR --preserve=mode,ownership,timestamps "$new$path" "$path.$suffix"
done
for path; do
  [ -f "$path" ] && [ -f "$path.$suffix" ] || rm -rf "$path"
  there "$new$path" || continue
  mv -fT "$path.$suffix" "$path"; diff -rq --no-dereference "$new$path" "$path" >&2
done
