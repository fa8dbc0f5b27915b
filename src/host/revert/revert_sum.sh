sum() { if [ -f "$1" ]; then sha256sum <"$1"; else echo absent; fi; }
