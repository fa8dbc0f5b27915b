# A lock of dnf 4 reads NAME-EPOCH:VERSION-RELEASE.*, or as yum wrote it, or as a person did. One of dnf 5 takes several lines.
. ./rpm_list.sh
[ -s /etc/dnf/plugins/versionlock.list ] || [ -s /etc/dnf/versionlock.toml ] || exit 0
dnf -q '--disablerepo=*' versionlock list 2>/dev/null | awk '
  /^Package name: / { name = $3; next }
  /^evr / { if ($2 != "!=") print "hold", name; next }
  NF != 1 || /^[!#]/ { next }
  sub(/^[0-9]+:/, "") { sub(/-[^-]*-[^-]*$/, ""); print "hold", $0; next }
  { sub(/-[0-9]+:.*/, "") || sub(/-[0-9][^-]*(-[0-9][^-]*)?[.*]$/, ""); print "hold", $0 }'
