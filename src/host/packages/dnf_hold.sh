verb=add; [ "$1" = hold ] || verb=delete; shift
exec dnf -y '--disablerepo=*' versionlock $verb "$@"
