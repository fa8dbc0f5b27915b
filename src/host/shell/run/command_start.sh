# Its first line on stderr is its session, which `timeout` and `sudo` keep, or 0 unless the transport's shell leads
# that session. What leaves the session keeps the mark in its environment.
# session_greeting.sh sets $leader.
# shellcheck disable=SC2154
read -r _ _ _ _ _ session _ </proc/self/stat; [ "$session" = "$leader" ] || session=0
echo "$session" >&2; export OPSGATE_RUN="$1"; script=$2; set --; eval "$script"
