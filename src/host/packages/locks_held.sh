# Prints each lock of a package manager that some process holds.
for lock in /var/lib/dpkg/lock-frontend /var/lib/dpkg/lock /var/lib/rpm/.rpm.lock /usr/lib/sysimage/rpm/.rpm.lock; do
  if [ -e $lock ] && grep -q "WRITE.*:$(stat -L -c %i $lock) " /proc/locks; then echo $lock; fi
done
