# DNS alone is asked: /etc/hosts often holds the server's own name, and nobody else sees that.
if command -v dig >/dev/null; then dig +short +time=3 +tries=2 -q "$1" -t A && dig +short +time=3 +tries=2 -q "$1" -t AAAA || exit
else for table in ahostsv4 hosts; do getent -s dns $table "$1"; [ $? -le 2 ] || exit 1; done; fi
ip -o address show scope global 2>/dev/null | sed -n 's/.* inet6* \([^ /]*\).*/own \1/p'
