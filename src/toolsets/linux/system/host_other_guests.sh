has() { command -v "$1" >/dev/null; }
if has virsh && [ -d /run/libvirt ]; then virsh --quiet --connect qemu:///system list --name || exit; fi
if has lxc-ls && ! has pvesh; then lxc-ls -1 --active; fi
