. ./zfs_if_running.sh
timeout 30 zfs list -H -t filesystem,volume -o name,mountpoint
