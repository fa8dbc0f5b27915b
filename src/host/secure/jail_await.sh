# The unit counts as started long before it has read its jails.
until said=$(fail2ban-client status sshd 2>&1); do
  systemctl -q is-active fail2ban.service || { journalctl -q -u fail2ban.service -n 5 -o cat >&2; exit 1; }
  case $said in *'does not exist'*) [ $((misses += 1)) -lt 5 ] || { echo "$said" >&2; exit 1; };; esac
  sleep 1
done
