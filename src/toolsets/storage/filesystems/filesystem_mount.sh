# PATH [ARGUMENTS OF MOUNT]: without any, as /etc/fstab says.
path=$1; shift
mkdir -p -- "$path" && { [ ! -d /run/systemd/system ] || systemctl daemon-reload; } || exit
case $* in *remount,*) ;; *) ! mountpoint -q "$path" || exit 0 ;; esac
mount "$@" --target "$path"
