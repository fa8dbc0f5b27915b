# Prints "<ctime> <mtime> <mode in hex> <path>" for the newest of what has changed in the last $1 minutes.
find /etc /usr/local/bin /usr/local/sbin /usr/local/etc /var/spool/cron -xdev \( -name .git -o -path /etc/lvm/archive -o -path /etc/lvm/backup \) -prune \
  -o -cmin "-$1" -exec stat -c '%Z %Y %f %n' {} + 2>/dev/null | sort -rn | head -n 5000
