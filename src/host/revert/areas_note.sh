# Before work that may change anything: notes the state that files alone would not bring back.
. ./areas.sh
up "$@" >were-up; enabled "$@" >were-enabled
if guards firewall; then
    ! has nft || nft -s list ruleset >nft-rules 2>/dev/null || rm -f nft-rules
    ! has iptables-save || iptables-save >iptables-rules 2>/dev/null || rm -f iptables-rules
fi
for unit in ssh.socket sshd.socket; do ! was_up $unit || systemctl show -p Listen $unit >"listen.${unit%.*}"; done
