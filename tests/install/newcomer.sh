# shellcheck shell=bash
# The manual's first steps. Run by scripts/try-fresh, in a system that is thrown away afterwards.
set -euo pipefail
[ "$USER" = newcomer ] || { echo "This installs things. Start it through scripts/try-fresh." >&2 && exit 2; }

# ends STATUS COMMAND...: shows the command and what it printed, which stays in $said.
ends() {
    local status=0
    printf '\n$ %s\n' "${*:2}"
    said=$("${@:2}" 2>&1 </dev/null) || status=$?
    tail -n 40 <<<"$said"
    [ "$status" = "$1" ] || { echo "It ended with $status, not $1." && exit 1; }
}

cd opsgate
ends 0 scripts/run --version
ends 0 sudo cmake --install build
ends 0 opsgate health run check
printf 'workers = 2\n' >/tmp/app.conf
ends 0 opsgate file write /tmp/app.conf --old 'workers = 2' --new 'workers = 8' --yes
[[ $said =~ plan\ id\ +([0-9a-f]{12}) ]]
ends 0 opsgate plan undo "${BASH_REMATCH[1]}" --yes
ends 0 grep 'workers = 2' /tmp/app.conf
echo "From the clone to a change that is approved and undone: $SECONDS s."

deb=$(scripts/package "$HOME")
cd && rm -rf opsgate
ends 0 opsgate init --yes --client codex
ends 0 opsgate doctor
ends 3 opsgate execute ssh 'rm -rf /'

mkdir app && printf 'workers = 2\npassword = hunter2\n' >app/app.conf
printf 'files: {readable: [/etc, %s/app]}\n' "$HOME" >>.config/opsgate/config.yaml
ends 4 opsgate file write "$HOME/app/app.conf" --old 'workers = 2' --new 'workers = 8'
[[ $said != *hunter2* && $said =~ Plan\ ([0-9a-f]{12}) ]]
plan=${BASH_REMATCH[1]}
ends 0 opsgate approve "$plan" --yes
ends 0 opsgate plan apply "$plan"
ends 0 grep 'workers = 8' app/app.conf

sudo rm /usr/local/bin/opsgate && hash -r
ends 0 sudo apt-get install -y -qq "$deb"
ends 0 opsgate plan undo "$plan" --yes
ends 0 grep 'workers = 2' app/app.conf
ends 0 sudo -u opsgate opsgate token add claude --role operator
ends 0 opsgate log --verify
