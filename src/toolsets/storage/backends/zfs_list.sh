. ./zfs_if_running.sh
set -- -H -o name,guid,size,allocated
timeout 4 zpool list -p "$@" 2>/dev/null || { [ $? != 124 ] && timeout 4 zpool list "$@"; }
