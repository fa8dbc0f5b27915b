# DISK, then NUMBER START SIZE for each entry; the last is the partition itself. The lock keeps udev away meanwhile.
disk=$1; shift
while [ $# -gt 0 ]; do
    number=$1
    echo "start=$2, size=$3" | flock -w 60 "$disk" \
        sfdisk --quiet --no-reread --no-tell-kernel --wipe never --wipe-partitions never -N "$number" "$disk" || exit
    shift 3
done
partx --update --nr "$number" "$disk" || exit
udevadm settle --timeout=30 2>/dev/null; :
