# Runs `docker inspect` or its like, and lets no value of the environment, and no config of a swarm, leave the host. Lists of arguments are put on
# one line, where masking knows a password by the option before it.
printed=$("$@"); status=$?
[ -z "$printed" ] || printf '%s\n' "$printed" | awk '{
  out = ""
  gsub(/"Data": *"[^"]*"/, "\"Data\": \"[REDACTED]\"")
  for (rest = $0; rest != ""; rest = substr(rest, taken + 1)) {
    if (list == "") {
      found = match(rest, /"(Env|CreateCommand|Args|Cmd|Entrypoint|Test)" *: *\[/)
      taken = found ? RSTART + RLENGTH - 1 : length(rest)
      if (found) list = substr(rest, RSTART + 1, 3)
      out = out substr(rest, 1, taken)
    } else if (match(rest, /^"([^"\\]|\\.)*"/)) {
      taken = RLENGTH
      item = substr(rest, 1, taken)
      if ((list == "Env" || list == "Cre") && index(item, "=")) item = substr(item, 1, index(item, "=")) "[REDACTED]\""
      out = out item
    } else {
      taken = 1
      if (rest ~ /^]/) list = ""
      if (rest ~ /^[],]/) out = out substr(rest, 1, 1)
    }
  }
  printf "%s%s", out, (list == "" ? "\n" : "")
}' || exit
exit "$status"
