# Prints KEY=VALUE lines on what fills the filesystem at $1, whose device is $2. $3 is -k or --inodes.
# The largest entry's name is only shown.
# shellcheck disable=SC2012
echo "device=$(stat -c %d -- "$1")"
case $2 in /dev/mapper/*|/dev/*/*)
  lvs --readonly --noheadings --units b --nosuffix --separator ' ' -o vg_free,lv_full_name -- "$2" 2>/dev/null | sed -n '1s/^ */lvm=/p';;
esac
{ timeout 5 nice du -xS "$3" -- "$1" 2>/dev/null; [ $? != 124 ] || printf '\n9999999999999999 partial\n'; } | sort -rn | head -n 3 |
while read -r amount folder; do
  case $folder in /*) ;; partial) echo partial=yes; continue;; *) continue;; esac
  echo "folder=$amount $folder"
  [ "$3" = -k ] && [ -z "$named" ] || continue
  named=$(timeout 2 ls -ApS -- "$folder" 2>/dev/null | sed -n '/\/$/!{p;q;}')
  [ -z "$named" ] || stat -c 'largest=%b %n' -- "${folder%/}/$named"
done
