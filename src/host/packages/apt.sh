# apt_get is apt-get with nobody to ask. It waits for another apt, and keeps changed configuration files.
# needrestart restarts nothing that the plan did not name.
apt_get() {
    LC_ALL=C DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none NEEDRESTART_MODE=l UCF_FORCE_CONFFOLD=1 \
        apt-get -q -y -o APT::Get::AutomaticRemove=false -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0 \
        -o Dpkg::Options::=--force-confold "$@" </dev/null
}
