# Sets $manager, and $lists to the time of its newest list. Both may be empty.
# openSUSE has a wrapper named apt, so the database counts. dnf and zypper touch one file of a repository that has not changed.
# shellcheck disable=SC2034
has() { command -v "$1" >/dev/null; }
newest() { stat -c %Y "$@" 2>/dev/null | sort -n | tail -n 1; }
manager='' lists=''
if has apt-get && [ -s /var/lib/dpkg/status ]; then manager=apt
  for list in /var/lib/apt/lists/*_Packages*; do
    if [ -e "$list" ] || [ -h "$list" ]; then lists=$(newest /var/lib/apt/lists/*_Packages* /var/lib/apt/lists/partial); break; fi
  done
elif has dnf; then manager=dnf lists=$(newest /var/cache/*dnf*/*/repodata/*)
elif has yum; then manager=yum lists=$(newest /var/cache/yum/*/*/*/repomd.xml /var/cache/yum/*/*/*/cachecookie)
elif has zypper; then manager=zypper lists=$(newest /var/cache/zypp/solv/*/solv /var/cache/zypp/raw/*/repodata/repomd.xml)
elif has apk; then manager=apk lists=$(newest /var/cache/apk/APKINDEX*)
fi
