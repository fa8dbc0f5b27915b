# PATH: the filesystem that holds it, or that is on this device, and the LVM volume beneath.
export LC_ALL=C
if [ -b "$1" ]; then by=--source; else by=--target; fi
point=$(findmnt -n -f -o TARGET $by "$1") || exit 0
about() { findmnt -n -v -o "$1" --mountpoint "$point" | tail -n 1; }
type=$(about FSTYPE) device=$(readlink -f "$(about SOURCE)")
printf '%s\n' "uid=$(id -u)" "point=$point" "type=$type" "options=$(about OPTIONS)"
block=/sys/class/block/${device##*/}
case $device in /dev/*) [ -d "$block" ] || exit 0 ;; *) exit 0 ;; esac
printf '%s\n' "device=$device" "sectors=$(cat "$block/size")" "mapping=$(cat "$block/dm/uuid" 2>/dev/null)"
case $type in
ext[34]) dumpe2fs -h "$device" | sed -n 's/^Block count: */blocks=/p; s/^Block size: */block_size=/p' ;;
xfs) xfs_growfs -n "$point" | sed -n 's/^data *= *bsize=\([0-9]*\) *blocks=\([0-9]*\).*/block_size=\1\nblocks=\2/p' ;;
btrfs) btrfs filesystem show --raw "$point" |
    sed -n 's/.*Total devices \([0-9]*\).*/members=\1/p; s/.*devid *\([0-9]*\) size \([0-9]*\).*/member=\1\nblock_size=1\nblocks=\2/p' ;;
esac
grep -qs ^LVM- "$block/dm/uuid" || exit 0
report() { "$@" --noheadings --units b --nosuffix --separator '|' | tr -d ' '; }
volume=$(report lvs -o vg_name,lv_name,lv_uuid,vg_free,vg_extent_size,segtype "/dev/mapper/$(cat "$block/dm/name")" | sort -u)
printf '%s\n' "$volume" | sed 's/^/volume=/'
report pvs -o pv_name,pv_size,dev_size,pe_start,pv_mda_count --select "vg_name=${volume%%|*}" | sed 's/^/physical=/'
