# From the host itself, so that the exporter can stay on its loopback.
if command -v curl >/dev/null; then exec curl -q -fsS -g --noproxy '*' --max-time 10 --url "$1"; fi
command -v wget >/dev/null || exec curl
no_proxy='*' http_proxy='' https_proxy='' exec wget -q -T 10 -O - "$1"
