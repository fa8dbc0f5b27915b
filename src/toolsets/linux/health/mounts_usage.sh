# mounts.c passes over the same folders.
# For the mounts of the types in $1, prints "<block size> <blocks> <free> <available> <inodes> <free> <path>". With
# $2, the root counts whatever its type, files that are bind mounts do not, and a mount that is out of reach gives
# "closed <path>".
types=$1 local=$2; set --
while read -r _ path type _; do
  case $path in /var/lib/docker/*|/var/lib/kubelet/*|/var/lib/containers/*|/run/credentials/*|/proc/*|/sys/*) continue;; esac
  case $path in *\\*) path=$(printf %b "$(printf %s "$path" | sed 's/\\/&0/g')");; esac
  case " $types " in *" $type "*) ;; *) [ -n "$local" ] && [ "$path" = / ] || continue;; esac
  if [ -z "$local" ] || [ -d "$path" ]; then set -- "$@" "$path"
  elif [ "$type" != tmpfs ] && [ ! -e "$path" ]; then printf 'closed %s\n' "$path"; fi
done </proc/mounts
[ $# = 0 ] || stat -f -c '%S %b %f %a %c %d %n' -- "$@" || [ $? != 127 ]
