# Every copy is made before the first is put in place, so that a full disk changes nothing.
set -e; new=$1/new suffix=${1##*/}; shift
trap 'for path; do rm -rf "$path.$suffix"; done' EXIT
there() { [ -e "$1" ] || [ -h "$1" ]; }
# The diff of busybox would follow links.
content() { cd "${1%/*}/" && find "./${1##*/}" -print \( -type f -exec sha256sum {} + -o -type l -exec readlink {} \; \) | sort; }
for path; do
  there "$new$path" || continue
  mkdir -p "${path%/*}"; cp -dRp "$new$path" "$path.$suffix"
done
for path; do
  [ -f "$path" ] && [ -f "$path.$suffix" ] || rm -rf "$path"
  there "$new$path" || continue
  mv -fT "$path.$suffix" "$path"
  # Under SELinux the copy got its label under the other name.
  ! command -v restorecon >/dev/null || restorecon -R -- "$path" >&2
  [ "$(content "$new$path")" = "$(content "$path")" ] || { echo "$path differs from the backup" >&2; exit 1; }
done
