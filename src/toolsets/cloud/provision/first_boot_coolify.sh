# shellcheck shell=bash
# The admin's password is made on the server, so that it is in no request and no record. The installer deletes each
# authorized key whose comment holds its name, and the provider's copy of ours may have such a comment.
# first_boot.c sets the variables, and joins the parts of the script.
# shellcheck disable=SC2154
step 'downloading the installer'
command -v curl || apt_get install curl ca-certificates
installer=$(mktemp)
curl -fsSL --proto-redir =https --retry 5 -m 120 -o "$installer" --url "$installer_url"
[ "$(head -c 2 "$installer")" = '#!' ]
bash -n "$installer"
if [ "$admin_email" ]; then
  export ROOT_USERNAME=admin ROOT_USER_EMAIL=$admin_email
  ROOT_USER_PASSWORD=Aa1-$(head -c 18 /dev/urandom | base64 | tr +/ xy); export ROOT_USER_PASSWORD
  printf '%s\n' "$ROOT_USER_EMAIL" "$ROOT_USER_PASSWORD" | install -m 600 /dev/stdin /root/coolify-admin
fi
step 'running the installer'
[ "$user" != root ] || ! grep -qs "$key .*coolify" ~/.ssh/authorized_keys || printf '\n%s\n' "$key" >>~/.ssh/authorized_keys
# On a new server, unattended-upgrades may hold the lock, and the installer's apt-get would not wait for it.
patience=/etc/apt/apt.conf.d/90opsgate-first-boot
echo 'DPkg::Lock::Timeout "600";' >$patience
bash "$installer" </dev/null
rm "$installer" $patience
step 'opening the ports of Coolify'
if command -v ufw; then allow 22 80 443 8000 6001 6002; fi
