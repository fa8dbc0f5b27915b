# The journal's lines on logins, sudo and accounts since $1, as "<time> <host> <program>[<pid>]: <message>".
[ -O /run/systemd/journal ] || [ "$(journalctl --quiet --lines 1 _UID=0 | wc -l)" != 0 ] || { echo 'there is no journal that this account may read' >&2; exit 1; }
journalctl --quiet --all --output=short-unix --since="@$1" -t sshd -t sshd-session -t sudo -t su -t useradd -t userdel -t usermod -t passwd -t crontab |
  grep -a -E '^[0-9.]+ [^ ]+ [^ ]+: +(Accepted |.* ; COMMAND=|\(to |new user|delete user|add .* to group|lock user|pam_unix.*password changed|\([^ ]*\) (REPLACE|DELETE))' | tail -n 3000
