# NAMES, and then apt-get's words. Those names were asked for, so they must not go with the next autoremove.
. ./apt.sh
names=$1; shift
apt_get "$@" || exit
# shellcheck disable=SC2086
[ -z "$names" ] || apt-mark manual $names
