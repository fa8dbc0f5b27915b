# What the other areas_*.sh share. They take the names of the areas of lockout.c as one word, and
# then the globs of their units.
areas=" $1 "; shift
guards() { case $areas in *" $1 "*) ;; *) return 1 ;; esac; }
has() { command -v "$1" >/dev/null; }
listed() {
    [ $# -gt 2 ] && [ -d /run/systemd/system ] && systemctl --plain --no-legend "$@" | cut -d' ' -f1 |
        grep -v -e '^sshd\{0,1\}@' -e '^dropbear@' -e '@\.'
}
up() { listed list-units --state=active "$@"; }
enabled() { listed list-unit-files --state=enabled "$@"; }
active() { systemctl -q is-active "$1" 2>/dev/null; }
was_up() { grep -qxF "$1" were-up; }
restart_sshd() (
    . ./../sshd/sshd_restart.sh
)
