# The installer deletes the keys whose comment holds its name, which is right for this one too.
# A key that is there already keeps its line, with any limits on it.
set -e; umask 077; key=$(ssh-keygen -y -P '' -f "$1"); key=$(echo "$key" | cut -d ' ' -f 1,2)
mkdir -p "${2%/*}"; file=$(readlink -f "$2"); : >>"$file"
if grep ' coolify-restored-by-opsgate$' "$file" | grep -qvF "$key"; then sed -i '/ coolify-restored-by-opsgate$/d' "$file"; fi
if grep -v '^[[:space:]]*#' "$file" | grep -qF "$key"; then exit; fi
[ -z "$(tail -c 1 "$file")" ] || echo >>"$file"
echo "$key coolify-restored-by-opsgate" >>"$file"; echo added
