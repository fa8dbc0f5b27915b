# $1 is 1 or 0, and $2 a disk's name or empty for all. Prints how it was set. ledctl exits 0 on a disk it cannot
# drive.
state=$1 disk=$2
if [ -n "$disk" ]; then set -- "/sys/block/$disk"/device/enclosure_device:*/locate
else set -- /sys/class/enclosure/*/*/locate; fi
if [ -e "$1" ]; then for led; do
  echo "$state" >"$led" && [ "$(cat "$led")" = "$state" ] || { echo 'the enclosure did not take it' >&2; exit 1; }
done; echo enclosure; exit; fi
[ -n "$disk" ] && command -v ledctl >/dev/null || exit 69
[ "$state" = 1 ] && pattern=locate || pattern=locate_off
said=$(ledctl --listed-only "$pattern=/dev/$disk" 2>&1); status=$?
case $said in *'not supported'* | *'missing block device'*) exit 69;; esac
[ $status = 0 ] || { echo "$said" >&2; exit 1; }; echo ledctl
