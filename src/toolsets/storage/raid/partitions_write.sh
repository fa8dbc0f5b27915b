flock -w 60 "$1" sfdisk --quiet --wipe-partitions always "$1" || exit
udevadm settle --timeout=30 2>/dev/null; :
