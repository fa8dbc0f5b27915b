# PATH: what it holds, the room beside it, and the names under which /etc/fstab lists it.
[ ! -e "$1" ] || blkid -p -o export "$1" | grep -E '^(TYPE|UUID)='
stat -f --printf 'filesystem=%T\nblocks=%a\nblock_size=%S\n' "${1%/*}/"
findmnt --fstab -n -t swap -o SOURCE | while read -r source; do
    case $source in /*) device=$source ;; *) device=$(findfs "$source") ;; esac
    [ "$(readlink -m "$device")" != "$1" ] || echo "listed=$source"
done
echo "uid=$(id -u)"
