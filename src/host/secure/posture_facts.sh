# ufw itself takes the presence of its chain to mean that it is active.
echo "uid=$(id -u)"
for program in ufw fail2ban-client apt-get; do command -v $program >/dev/null && echo $program=yes; done
if command -v ufw >/dev/null; then iptables -w 10 -n -L ufw-user-input >/dev/null; echo chain=$?; fi
home=$(getent passwd "${SUDO_USER:-root}" | cut -d: -f6)
echo "keys=$(ssh-keygen -l -f "$home/.ssh/authorized_keys" | grep -vc ' coolify (')"
