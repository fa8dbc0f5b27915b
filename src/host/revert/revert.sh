# A saved file is a folder with its `path` and, unless it was absent, a `copy`. An unproven one also has the `sum` of
# what we wrote, and is put back only over that. Whoever makes the folder `decided` first wins, so a revert and a
# confirmation never both happen.
. ./revert_sum.sh
# A file that still has its inode is put back in place, for the sake of its hard links and bind mounts.
overwrite() {
  [ "$(sum "$1")" = "$(sum "$2")" ] || cat "$2" >"$1" || return
  [ "$(stat -c '%u:%g %a' "$1")" = "$(stat -c '%u:%g %a' "$2")" ] ||
    { chown "$(stat -c %u:%g "$2")" "$1" && chmod "$(stat -c %a "$2")" "$1"; }
}
cd "${0%/*}" || exit; [ "$1" = now ] || while sleep "$1" && rm postponed 2>/dev/null; do :; done
mkdir decided 2>/dev/null || exit 0
whole=yes
for saved in saved/* $(sed 's|$|/*|' proves may-involve); do
  [ -f "$saved/path" ] || continue
  path=$(cat "$saved/path")
  if [ -f "$saved/sum" ] && [ "$(cat "$saved/sum")" != "$(sum "$path")" ]; then :
  elif [ -s "$saved/inode" ] && [ "$(cat "$saved/inode")" = "$(stat -c %d:%i "$path")" ]; then
    overwrite "$path" "$saved/copy" || whole=
  elif [ -e "$saved/copy" ] || [ -h "$saved/copy" ]; then
    cp -a "$saved/copy" "$path.opsgate" && { [ ! -d "$path" ] || rm -rf "$path"; } &&
      mv -f "$path.opsgate" "$path" || whole=
  else rm -rf "$path" || whole=; fi
  rm -rf "$saved"
done
sh ./then || whole=
echo "$whole" >reverted
