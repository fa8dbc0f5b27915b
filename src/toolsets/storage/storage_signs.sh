[ -e "$1" ] && echo xiRAID
grep -qs '^md' /proc/mdstat && echo 'md arrays'
ls -d /proc/spl/kstat/zfs/*/ >/dev/null 2>&1 && echo 'ZFS pools'
grep -qs '^[[:space:]]*"*/' /etc/exports /etc/exports.d/*.exports && echo 'NFS shares'
true
