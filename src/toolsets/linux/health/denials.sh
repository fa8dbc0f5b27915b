# SELinux's denials of the last hour that were enforced. Status 77 says that this account may not see them.
[ -e /sys/fs/selinux/enforce ] || exit 0
[ "$(id -u)" = 0 ] || exit 77
echo on
{
  tail -n 5000 /var/log/audit/audit.log
  journalctl --since=-1h --lines=5000 --output=cat _TRANSPORT=kernel
} 2>/dev/null | awk -v since=$(($(date +%s) - 3600)) '/avc: +denied.*permissive=0/ && match($0, /audit\([0-9]+/) &&
  substr($0, RSTART + 6, RLENGTH - 6) + 0 >= since'
