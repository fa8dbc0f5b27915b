# Prints "<time> <verb> <name> <old version> <new version>" for what dpkg or rpm did since $1, in seconds since 1970.
# dpkg's log has local times, which are read at the present offset from UTC.
if [ -r /var/log/dpkg.log ]; then
  zone=$(date +%z)
  cat /var/log/dpkg.log.1 /var/log/dpkg.log 2>/dev/null | awk -v since="$(date -d "@$1" '+%Y-%m-%d %H:%M:%S')" -v zone="$zone" \
    '$1 " " $2 >= since && $3 ~ /^(install|upgrade|remove|purge)$/ { print $1 "T" $2 zone, $3, $4, $5, $6 }' | tail -n 5000
elif command -v rpm >/dev/null; then
  rpm -qa --queryformat '%{INSTALLTIME} install %{NAME} <none> %{VERSION}-%{RELEASE}\n' | awk -v since="$1" '$1 >= since' | sort -n
else
  echo 'it has no log of dpkg, and no rpm' >&2; exit 1
fi
