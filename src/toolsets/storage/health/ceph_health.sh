# ceph.c looks for the same signs of a cluster.
# Without a quorum, ceph waits for five minutes.
# The first sign ends the loop.
# shellcheck disable=SC2093
for f in /etc/ceph/ceph.conf /var/lib/ceph/mon/* /var/lib/ceph/osd/* /var/lib/ceph/*/mon.* /var/lib/ceph/*/osd.*; do
  [ -e "$f" ] || [ -h "$f" ] || continue
  exec timeout 8 ceph --connect-timeout 5 health detail --format json
done
