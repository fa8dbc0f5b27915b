# Prints "file=PATH", the subject and the end of each certificate that a server's settings name, that certbot keeps, or
# that lies in the folder of a service of the admin's own.
set -- /etc/nginx/nginx.conf /etc/nginx/conf.d/*.conf /etc/nginx/sites-enabled/* /etc/apache2/sites-enabled/* \
  /etc/httpd/conf.d/*.conf /etc/haproxy/haproxy.cfg /etc/caddy/Caddyfile /etc/postfix/main.cf /etc/dovecot/conf.d/*.conf \
  /etc/postgresql/*/*/postgresql.conf
{
  for unit in /etc/systemd/system/*.service; do
    [ -f "$unit" ] && [ ! -h "$unit" ] || continue
    own=${unit##*/}; own=/etc/${own%.service}
    set -- "$@" "$unit" "$own.conf" "$own"/*.conf
    printf '%s\n' "$own"/*.crt "$own"/*.pem "$own"/*/*.crt "$own"/*/*.pem
  done
  printf '%s\n' /etc/letsencrypt/live/*/fullchain.pem /etc/pve/local/*-ssl.pem
  grep -hsv '^[[:space:]]*[#;]' "$@" | grep -o -E '/[A-Za-z0-9_./-]+\.(crt|pem|cer)'
} | sort -u | while read -r file; do
  case ${file##*/} in ca-certificates.crt|*bundle*|*snakeoil*) continue;; esac
  [ -f "$file" ] && grep -qs 'BEGIN CERTIFICATE' "$file" && printf '%s\n' "$file"
done | head -n 50 | while read -r file; do
  command -v openssl >/dev/null || exec openssl
  printf 'file=%s\n' "$file"; openssl x509 -noout -subject -enddate -in "$file" 2>/dev/null; echo
done
