# Without a running ZFS there is no pool, and zpool would load the module.
command -v zpool >/dev/null || exit 0
[ -e /sys/module/zfs ] || grep -sqx zfs-fuse /proc/[0-9]*/comm || exit 0
export TZ=UTC; unset ZFS_COLOR ZPOOL_VDEV_NAME_GUID
