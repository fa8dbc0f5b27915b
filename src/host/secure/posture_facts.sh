# ufw itself takes the presence of its chain to mean that it is active.
echo "uid=$(id -u)"
for program in ufw fail2ban-client iptables nft; do command -v $program >/dev/null && echo $program=yes; done
# openSUSE has a wrapper of that name.
if command -v apt-get >/dev/null && [ -s /var/lib/dpkg/status ]; then echo apt-get=yes; fi
grep -ls '^banaction *[=:]' /etc/fail2ban/jail.local /etc/fail2ban/jail.d/* | grep -qv -e /defaults-debian.conf -e /opsgate.local && echo banaction=own
! command -v getenforce >/dev/null || echo "selinux=$(getenforce)"
if command -v ufw >/dev/null; then iptables -w 10 -n -L ufw-user-input >/dev/null; echo chain=$?; fi
home=$(getent passwd "${SUDO_USER:-root}" | cut -d: -f6)
echo "keys=$(ssh-keygen -l -f "$home/.ssh/authorized_keys" | grep -vc ' coolify (')"
