# It takes the words of apt_apply.sh.
# apt-get refuses to work after an interrupted dpkg, and dpkg fails on what only apt-get can fetch. So both get their turn.
. ./apt.sh
shift
LC_ALL=C DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l UCF_FORCE_CONFFOLD=1 dpkg --force-confold --configure -a </dev/null
apt_get --fix-broken "$@"
