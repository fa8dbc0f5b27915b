# The answers are split as words.
# shellcheck disable=SC2046
name=$(hostname -f) && set -- $(getent hosts "$name") && set -- $(getent hosts "$1") && shift && case " $* " in *" $name "*) echo "$name";; *) false;; esac
