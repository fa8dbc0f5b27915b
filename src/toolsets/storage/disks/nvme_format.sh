# Some drives answer a format with success and keep their data, so a sample must have changed, or be blank.
disk=$1; shift
sample() { dd if="$disk" bs=1M count=8 iflag=direct 2>/dev/null | tr -d '\000\377' | cksum; }
before=$(sample)
nvme format "$disk" --ses=1 --force --timeout=14400000 "$@" || exit
blockdev --flushbufs "$disk"; blockdev --rereadpt "$disk" 2>/dev/null; udevadm settle --timeout=30 2>/dev/null
dd if="$disk" of=/dev/null bs=1M count=8 iflag=direct status=none || exit
[ "${before#* }" = 0 ] || [ "$(sample)" != "$before" ] || { echo 'the drive kept its data' >&2; exit 1; }
