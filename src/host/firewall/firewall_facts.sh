echo "uid=$(id -u)"
! command -v ufw >/dev/null || echo ufw=yes
case $(iptables -V 2>/dev/null) in *nf_tables*) echo on_nftables=yes ;; esac
