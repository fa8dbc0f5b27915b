# UNIT PACKAGE...: installs them once cloud-init is done. The unit, unless empty, is kept from starting.
. ./apt.sh
held=$1; shift
if [ -f /run/cloud-init/status.json ] && [ ! -f /run/cloud-init/result.json ]; then timeout 600 cloud-init status --wait >/dev/null; fi
# One stale source fails the update, and need not stop the install.
apt_get update
[ -z "$held" ] || systemctl -q --runtime --no-reload mask "$held"
apt_get install --no-remove --no-upgrade --no-install-recommends "$@"; status=$?
[ -z "$held" ] || systemctl -q --runtime unmask "$held"
exit $status
