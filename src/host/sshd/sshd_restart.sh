# Makes sshd take its settings. Open logins outlive this.
# $1 is the socket that should hold the port. Without it, that is one which does so now, or has just failed to.
socket=${1-}
for unit in ssh.socket sshd.socket; do
    case $(systemctl is-active $unit 2>/dev/null) in active | failed) socket=${socket:-$unit} ;; esac
done
# A unit that has failed often would refuse to start for a while.
systemctl reset-failed ssh.service sshd.service ssh.socket sshd.socket 2>/dev/null || :
if [ -z "$socket" ]; then
    systemctl restart ssh.service 2>/dev/null || systemctl restart sshd.service || service ssh restart || service sshd restart
    exit
fi
# A generator copies the port from sshd_config to the socket when systemd reloads.
systemctl daemon-reload || exit
[ "$(systemctl show --property=Accept -- "$socket")" != Accept=yes ] || exec systemctl restart -- "$socket"
# A socket does not start while its service runs.
systemctl stop -- "${socket%.*}.service" || exit
status=0
systemctl restart -- "$socket" || status=$?
systemctl start -- "${socket%.*}.service" && exit $status
