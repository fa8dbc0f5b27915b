# Starts a probe without the settings files, proxies, stored passwords and redirects that would send it elsewhere, and
# without input, which it would pass on to the server.
program=$1; shift
case ${program##*/} in
curl) set -- -q --globoff --noproxy '*' --proto =http,https "$@";;
wget) set -- --no-config --no-netrc --no-hsts --no-proxy --max-redirect=0 --tries=1 "$@";;
ping*) set -- -c 4 "$@";;
esac
exec "$program" "$@" </dev/null
