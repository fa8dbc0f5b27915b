# PATH MIB: a new swap file. btrfs takes one only without copy on write. An old XFS takes none from fallocate.
umask 077; set -C; : >"$1" || exit
filesystem=$(stat -f -c %T "$1")
[ "$filesystem" != btrfs ] || chattr +C "$1"
{ { [ "$filesystem" != xfs ] && fallocate -l "$2MiB" "$1"; } || dd if=/dev/zero of="$1" bs=1M count="$2" conv=notrunc; } &&
    mkswap "$1" || { rm -f "$1"; exit 1; }
