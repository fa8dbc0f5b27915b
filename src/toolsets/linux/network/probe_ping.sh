command -v ping >/dev/null || ! command -v busybox >/dev/null || exec busybox ping -c 2 -W 2 "$1"
exec ping -n -c 2 -W 2 "$1"
