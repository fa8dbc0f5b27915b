# DEVICE: nothing unless it is a partition. Else its place, and its disk's table.
device=$(readlink -f "$1"); block=$(readlink -f "/sys/class/block/${device##*/}"); disk=${block%/*}
[ -f "$block/partition" ] || exit 0
printf '%s\n' "disk=/dev/${disk##*/}" "number=$(cat "$block/partition")" "first=$(cat "$block/start")" \
    "sectors=$(cat "$block/size")" "disk_sectors=$(cat "$disk/size")" "sector_size=$(cat "$disk/queue/logical_block_size")"
LC_ALL=C sfdisk --dump "/dev/${disk##*/}"
