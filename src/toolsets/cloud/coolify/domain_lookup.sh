# DNS alone is asked: /etc/hosts often holds the server's own name, and nobody else sees that.
# systemd-resolved answers from that file too, so dig asks the server behind it.
upstream=; ! grep -Eqs '^nameserver[[:space:]]+127\.0\.0\.53' /etc/resolv.conf ||
  upstream=$(sed -n 's/^nameserver[[:space:]]*/@/p' /run/systemd/resolve/resolv.conf 2>/dev/null | head -n 1)
ask() { dig ${upstream:+"$upstream"} +short +time=3 +tries=2 -q "$1" -t "$2"; }
if command -v dig >/dev/null; then ask "$1" A && ask "$1" AAAA || exit
else for table in ahostsv4 hosts; do getent -s dns $table "$1"; [ $? -le 2 ] || exit 1; done; fi
ip -o address show scope global 2>/dev/null | sed -n 's/.* inet6* \([^ /]*\).*/own \1/p'
