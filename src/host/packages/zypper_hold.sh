verb=addlock; [ "$1" = hold ] || verb=removelock; shift
ZYPP_LOCK_TIMEOUT=240 exec zypper --non-interactive $verb "$@"
