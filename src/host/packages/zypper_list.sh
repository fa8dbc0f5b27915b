. ./rpm_list.sh
[ -s /etc/zypp/locks ] || exit 0
awk 'function end() { if (name != "" && (type == "" || type == "package")) print "hold", name; name = type = "" }
  $1 == "type:" && type != "package" { type = $2 } $1 == "solvable_name:" { name = $2 } !NF { end() } END { end() }' /etc/zypp/locks
