# A question to Docker's socket would start a daemon that is stopped.
command -v docker >/dev/null || exit 0
if systemctl -q is-active docker.socket && ! systemctl -q is-active docker.service; then exit 0; fi
docker ps --format '{{.Names}} {{.Ports}}'
