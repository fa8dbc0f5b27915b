# Shakes hands with $1, an ADDRESS:PORT, and describes its certificate. $2 is -verify_hostname or -verify_ip, and $3 the name.
command -v openssl >/dev/null || exec openssl
[ "$2" = -verify_ip ] || set -- "$@" -servername "$3"
said=$(openssl s_client -connect "$@" </dev/null 2>&1)
printf '%s\n' "$said" | sed -n 's/^ *Verify return code: /verify=/p; s/^[0-9A-F]*:error:[0-9A-F]*:[^:]*:[^:]*:\([^:]*\):.*/error=\1/p'
printf '%s\n' "$said" | openssl x509 -noout -subject -issuer -enddate 2>/dev/null || exit 0
printf '%s\n' "$said" | openssl x509 -noout -text | sed -n '/Subject Alternative Name/{n;s/^ */names=/p;}'
