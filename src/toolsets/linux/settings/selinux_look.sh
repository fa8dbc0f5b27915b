# booleans | ports: what the policy has in force, and after a line "local" what has been set for good.
. ./selinux_on.sh
if [ "$1" = ports ]; then semanage port -l -n; else getsebool -a; fi || exit
echo local
type=$(sed -n 's/^SELINUXTYPE=//p' /etc/selinux/config)
cat "/var/lib/selinux/$type/active/$1.local" 2>/dev/null || :
