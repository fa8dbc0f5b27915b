# For folders of an upper layer: which names of the lower one were changed (to `changed`), and which are gone with all
# below them (to `gone`). No link is followed, since the command has made some.
layer=$1 view=$2; shift 2
is_there() { [ -e "$1" ] || [ -h "$1" ]; }
is_folder() { [ -d "$1" ] && [ ! -h "$1" ]; }
for folder; do
  cd -P "$layer/lower/$folder" 2>/dev/null && [ "$PWD" = "$layer/lower${folder#.}" ] || continue
  for name in * .[!.]* ..?*; do
    if ! is_there "./$name"; then :
    elif ! is_there "$view/$folder/$name"; then printf '%s\0' "$folder/$name" >&4
    elif ! is_there "$layer/upper/$folder/$name"; then :
    elif is_folder "./$name" && ! is_folder "$layer/upper/$folder/$name"; then printf '%s\0' "$folder/$name" >&4
    else printf '%s\0' "$folder/$name" >&3; fi
  done
done 3>>"$layer/changed" 4>>"$layer/gone"
