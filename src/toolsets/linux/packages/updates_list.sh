# Prints "<manager> <now> <time of the newest list>", the updates, and for dnf "security" and those of that kind.
has() { command -v "$1" >/dev/null; }
say() { name=$1; shift; echo "$name $(date +%s) $(stat -c %Y "$@" 2>/dev/null | sort -n | tail -n 1)"; }
if has apt; then
  set -- /var/lib/apt/lists/*_Packages*
  if [ -e "$1" ] || [ -h "$1" ]; then say apt "$@" /var/lib/apt/lists/partial; else say apt /nonexistent; exit; fi
  exec apt list --upgradable -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o APT::Cmd::Disable-Script-Warning=1
elif has dnf || has yum; then
  dnf=$(command -v dnf || command -v yum); say dnf /var/cache/*dnf*/*/repodata/repomd.xml /var/cache/yum/*/*/*/repomd.xml
  $dnf -C -q check-update || [ $? = 100 ] || exit 1; echo security
  $dnf -C -q check-update --security || [ $? = 100 ]
elif has zypper; then say zypper /var/cache/zypp/solv/*/solv; exec zypper --no-refresh --non-interactive -q list-updates
elif has apk; then say apk /var/cache/apk/APKINDEX*; exec apk --no-network version -l '<'
fi
