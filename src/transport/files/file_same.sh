# For each other path, prints "=" when it is the same inode, else its resolved name. Only one that leads through a
# link costs a process.
path=$1; shift
for other; do
  above=$path; while [ -n "$above" ] && [ ! "$above" -ef "$other" ]; do above=${above%/*}; done
  rest=; while [ -n "$other" ] && [ ! -e "$other" ] && [ ! -h "$other" ]; do rest=/${other##*/}$rest; other=${other%/*}; done
  link=$other; while [ "$link" != "${link%/*}" ] && [ ! -h "$link" ]; do link=${link%/*}; done
  if [ -n "$above" ]; then printf '='; elif [ -z "$link" ]; then printf %s/%s "$other" "$rest"
  elif readlink -f "${other:-/}"; then printf %s "$rest"; fi; printf '\0'
done
