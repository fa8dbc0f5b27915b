# For each link in the folder $1: a minus when it leads nowhere and else a plus, its target, a newline and a NUL.
cd -- "$1" || exit; shift
for name; do
  if [ -e "./$name" ] || ! stat -L "./$name" 2>&1 | grep -q -e 'No such file' -e 'levels of symbolic'; then printf +; else printf '%s' -; fi
  readlink "./$name"; printf '\0'
done
