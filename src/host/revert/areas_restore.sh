# After the files are back: brings units and firewall rules to the state that areas_note.sh saw.
# Unit names have no blanks, so lists of them are split as words.
# shellcheck disable=SC2013
. ./areas.sh
reload_ufw() (
    . ./ufw_reload.sh
)
[ -f were-enabled ] || exit 0
whole=yes
[ ! -d /run/systemd/system ] || systemctl daemon-reload
for unit in $(sort -u were-up were-enabled); do
    case $(systemctl is-enabled "$unit" 2>/dev/null) in
    masked) systemctl unmask "$unit" ;;
    masked-runtime) systemctl unmask --runtime "$unit" ;;
    esac || whole=
done
for unit in $(enabled "$@"); do grep -qxF "$unit" were-enabled || systemctl disable "$unit" || whole=; done
for unit in $(cat were-enabled); do systemctl -q is-enabled "$unit" || systemctl enable "$unit" || whole=; done
for unit in $(up "$@"); do was_up "$unit" || systemctl stop "$unit" || whole=; done

if ! guards network; then :
elif has netplan; then netplan apply || whole=
else
    for unit in systemd-networkd NetworkManager networking network wicked; do ! active $unit || systemctl restart $unit || whole=; done
fi
if guards firewall; then
    for unit in firewalld.service nftables.service; do ! was_up $unit || systemctl restart $unit || whole=; done
    reload_ufw || whole=
    if was_up firewalld.service; then :
    elif [ -f nft-rules ] && { [ "$(nft -s list ruleset)" = "$(cat nft-rules)" ] || { echo 'flush ruleset'; cat nft-rules; } | nft -f -; }; then :
    elif [ -f iptables-rules ]; then
        { printf '*filter\n:INPUT ACCEPT\n:OUTPUT ACCEPT\nCOMMIT\n'; cat iptables-rules; } | iptables-restore || whole=
    elif [ -f nft-rules ]; then whole=; fi
fi
! guards login || ! was_up sssd.service || systemctl restart sssd.service || whole=
if ! guards sshd; then :
elif was_up dropbear.service; then systemctl restart dropbear || whole=
else restart_sshd "$(grep -xm1 'sshd\{0,1\}\.socket' were-up)" || whole=; fi
for unit in $(cat were-up); do active "$unit" || systemctl start "$unit" || whole=; done
[ -n "$whole" ]
