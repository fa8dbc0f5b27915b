mkdir -p -- "$1" && { [ ! -d /run/systemd/system ] || systemctl daemon-reload; } && { mountpoint -q "$1" || mount --target "$1"; }
