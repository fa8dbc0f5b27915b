# After the work: puts into effect what it left pending, so that the new login tests that too. Where a generator
# gives the socket sshd's port, the port would otherwise move at the next boot.
. ./areas.sh
for unit in ssh.socket sshd.socket; do
    guards sshd && was_up $unit && active $unit || continue
    systemctl daemon-reload || exit
    [ "$(systemctl show -p Listen $unit)" = "$(cat "listen.${unit%.*}")" ] || restart_sshd $unit || exit
done
exit 0
