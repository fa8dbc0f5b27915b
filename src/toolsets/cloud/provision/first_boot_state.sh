# sshd answers before cloud-init gets to the script. One that a reboot cut short is not run again.
[ -e /run/opsgate-first-boot ] && word=running || word=failed
sed "s/^running/$word/" /var/lib/opsgate/first-boot 2>/dev/null ||
  if [ -e /run/cloud-init/status.json ] && [ ! -e /run/cloud-init/result.json ]; then
    echo 'running: waiting for cloud-init'
  else echo unseen; fi
