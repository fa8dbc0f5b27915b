# Prints "<manager> <now> <time of the newest list>" and the updates, also those of held packages. For dnf there follow
# "security" and those of that kind, then "advisories" and the repositories that have any.
# With $1, zypper also lists the newer versions that it would not take.
# shellcheck disable=SC2154,SC2086
. ./../../../host/packages/manager_find.sh
[ -n "$manager" ] || exit 0
echo "$manager $(date +%s) $lists"
case $manager in
apt)
  [ -z "$lists" ] ||
    exec apt list --upgradable --all-versions -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o APT::Cmd::Disable-Script-Warning=1;;
dnf | yum)
  unlocked=; [ ! -s /etc/$manager/plugins/versionlock.list ] || unlocked=--disableplugin=versionlock
  $manager -C -q $unlocked check-update || [ $? = 100 ] || exit 1; echo security
  $manager -C -q $unlocked check-update --security || [ $? = 100 ] || exit 1; echo advisories
  grep -ls 'type="updateinfo"' /var/cache/*dnf*/*/repodata/repomd.xml /var/cache/yum/*/*/*/repomd.xml |
    sed -e 's|-[0-9a-f]*/repodata/repomd.xml$||' -e 's|/repomd.xml$||' -e 's|.*/||';;
zypper)
  list() { ZYPP_LOCK_TIMEOUT=20 zypper --no-refresh --non-interactive -q list-updates "$@"; }
  list ${1:+--all} || exit
  if [ -z "$1" ] && [ -s /etc/zypp/locks ]; then all=$(list --all) && echo "$all" | sed -n '/^vl/p'; fi;;
apk) exec apk --no-network version -l '<';;
esac
