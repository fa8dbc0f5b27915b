# RHEL keeps no marker. This prints the packages that take effect with a reboot, and came after the first process started.
if [ -s /var/lib/dpkg/status ] || ! command -v rpm >/dev/null; then exit 0; fi
booted=$(sed -n 's/^btime //p' /proc/stat); ticks=$(sed 's/.*) //' /proc/1/stat 2>/dev/null | cut -d ' ' -f 20)
rpm -q --qf '%{INSTALLTIME} %{NAME}\n' glibc systemd dbus dbus-broker dbus-daemon linux-firmware microcode_ctl ucode-intel ucode-amd |
  awk -v since=$((booted + ${ticks:-0} / 100)) 'NF == 2 && $1 > since && !seen[$2]++ { print "renewed", $2 }'
