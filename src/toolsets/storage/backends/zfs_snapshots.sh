# $1 is a dataset, or absent for all. zfs-fuse has no -p. No output at all means that ZFS does not run.
. ./zfs_if_running.sh
set -- -H -t filesystem,volume,snapshot -o name,used,referenced,creation,guid,userrefs,origin,usedbysnapshots,mountpoint ${1:+-r "$1"}
echo running
if zfs list -Hp -d 0 -o name >/dev/null 2>&1; then exec zfs list -p "$@"; fi
exec zfs list "$@"
