# shellcheck shell=bash
# Shared by the other scripts. It all talks on stderr, since standard output may belong to an MCP client.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/opsgate

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_install() {
    echo "Installing $*" >&2
    as_root apt-get update -qq >&2 </dev/null
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 --no-install-recommends "$@" >&2 </dev/null
}

# Installs what is missing of the lists in scripts/packages whose names start with the words given.
install_packages() {
    local list package installed missing=()
    command -v apt-get >/dev/null || return 0
    installed=$(dpkg-query -W -f ' ${Package}=${db:Status-Status} ')
    for list; do
        while read -r package; do
            [[ $installed == *" $package=installed "* ]] || missing+=("$package")
        done < <(cat "$root/scripts/packages/$list"*.txt)
    done
    [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

say_what_to_install() {
    echo "The set-up did not work. Install your system's equivalents of these Debian packages, then try again:" >&2
    cat "$root/scripts/packages/build"*.txt | paste -sd ' ' >&2
    exit 1
}

# build FOLDER [CMAKE OPTIONS]. Under a lock, since the lab builds the package while other tests build too.
build() {
    local folder=$root/$1
    shift
    mkdir -p "$folder"
    if [ ! -f "$folder/build.ninja" ] || [ $# != 0 ]; then
        flock "$folder" cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "$@" >/dev/null || say_what_to_install
    fi
    flock "$folder" ninja -C "$folder" --quiet >&2
}

node_is_recent() {
    node -e 'process.exit(process.versions.node.split(".").map(Number).reduce((all, part) => all * 1000 + part) < 20011000 ? 1 : 0)' 2>/dev/null &&
        command -v npm >/dev/null
}

# Debian 12 and Ubuntu 24.04 package Node 18, which the MCP clients do not run on. conda-forge has a newer one;
# without micromamba, the last resort is the copy that npm can fetch.
set_up_node() {
    PATH=$cache/node/bin:$cache/node/node_modules/.bin:$PATH
    if ! node_is_recent && command -v micromamba >/dev/null; then
        micromamba create -q -y -p "$cache/node" -c conda-forge --override-channels nodejs=22 >&2
    elif ! node_is_recent; then
        command -v npm >/dev/null || apt_install nodejs npm
        node_is_recent || npm install --silent --prefix "$cache/node" node@22 >&2
    fi
    hash -r
    if [ ! "$root/tests/node_modules/.package-lock.json" -nt "$root/tests/package-lock.json" ]; then
        (cd "$root/tests" && npm ci --silent --no-audit --no-fund >&2)
    fi
}

# Unpacked and not installed: the package would start a server on this machine.
unpack_sshd() {
    if [ -x /usr/sbin/sshd ] || [ -d "$cache/sshd" ] || ! command -v apt-get >/dev/null; then return; fi
    mkdir -p "$cache"
    (cd "$cache" && { apt-get download -qq openssh-server || { as_root apt-get update -qq && apt-get download -qq openssh-server; }; } 2>/dev/null &&
        dpkg -x openssh-server_*.deb sshd && rm openssh-server_*.deb)
}

# As sshd, and for the same reason.
unpack_postgres() {
    local server
    if [ -d "$cache/postgres" ] || ! command -v apt-get >/dev/null; then return; fi
    apt-cache show postgresql >/dev/null 2>&1 || as_root apt-get update -qq >&2
    server=$(apt-cache depends postgresql | grep -om1 'postgresql-[0-9]\+')
    mkdir -p "$cache"
    (
        cd "$(mktemp -d "$cache/postgres.XXXXXX")" || exit
        set -- "$server" "${server/-/-client-}"
        apt-get download -qq "$@" 2>/dev/null || { as_root apt-get update -qq >&2 && apt-get download -qq "$@"; }
        for package in *.deb; do dpkg -x "$package" . && rm "$package"; done
        rm -rf usr/lib/postgresql/*/lib/bitcode usr/share/{doc,locale} usr/share/postgresql/*/man
        mv -T "$PWD" "$cache/postgres" || rm -rf "$PWD"
    )
}

# With only a loopback interface, where that can be had, so that no test can reach a real host.
isolated() {
    if unshare --net true 2>/dev/null; then
        # shellcheck disable=SC2016
        unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
    else
        "$@"
    fi
}
