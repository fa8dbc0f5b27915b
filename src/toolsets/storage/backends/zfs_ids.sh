. ./zfs_if_running.sh
timeout 8 zpool status -g
