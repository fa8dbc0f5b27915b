# Status 69 says that SELinux is off, and 77 that the account is not root.
[ -e /sys/fs/selinux/enforce ] || exit 69
[ "$(id -u)" = 0 ] || exit 77
