. ./apt.sh
apt_get "$@"
