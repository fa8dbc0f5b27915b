# shellcheck shell=bash
# first_boot.c sets the variables, and joins the parts of the script.
# shellcheck disable=SC2154
step 'upgrading packages'
apt_get upgrade
step 'installing ufw, fail2ban and unattended-upgrades'
mkdir -p /etc/fail2ban/jail.d
printf '[sshd]\nenabled = true\nbackend = systemd\nport = 22,%s\n' "$port" >/etc/fail2ban/jail.d/opsgate-first-boot.conf
apt_get install ufw fail2ban python3-systemd unattended-upgrades
printf 'APT::Periodic::%s "1";\n' Update-Package-Lists Unattended-Upgrade >/etc/apt/apt.conf.d/20auto-upgrades
step 'starting the firewall and fail2ban'
for open in $(printf '%s\n' 22 "$port" 80 443 | sort -un); do allow "$open"; done
ufw --force enable
systemctl enable --now fail2ban unattended-upgrades
