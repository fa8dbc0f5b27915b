# An older zpool lacks -P and -p. The status 124 is the deadline.
. ./zfs_if_running.sh
timeout 8 zpool status -Pp 2>/dev/null || { [ $? != 124 ] && timeout 8 zpool status; }
