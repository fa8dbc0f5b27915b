# TEXT PROGRAM...: for a revert, which has no input of its own.
text=$1; shift; printf %s "$text" | "$@"
