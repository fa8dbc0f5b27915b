# Inside the command's own namespaces: makes the view its root, and keeps only the rights over files and ids.
set -e
mount -t proc -o ro,nosuid,nodev proc /run/view/proc
mount -t sysfs -o ro,nosuid,nodev sysfs /run/view/sys 2>/dev/null || :
cd /run/view; mkdir run/old; pivot_root . run/old; cd /; umount -l /run/old; rmdir /run/old
unset OPSGATE_KIB
# shellcheck disable=SC2016
PATH=/run/rehearsal/bin:$PATH exec setpriv --no-new-privs --inh-caps=-all \
  --bounding-set=-all,+chown,+dac_override,+fowner,+fsetid,+setuid,+setgid,+setfcap \
  sh -c ': >/run/rehearsal/began; sh -c "$1" sh "$2"' sh 'kill() { /run/rehearsal/bin/kill "$@"; }; script=$1; set --; eval "$script"' "$1"
