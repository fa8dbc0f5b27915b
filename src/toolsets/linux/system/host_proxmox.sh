# A Proxmox node is asked itself, so this holds without a `proxmox:` in the config too.
! command -v pvesh >/dev/null || exec pvesh get /cluster/resources --type vm --output-format json
