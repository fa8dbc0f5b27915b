# wipefs without --all only lists. It stops at the first device that it cannot open, so then each is asked alone, and
# it takes a read error for a blank disk, so that is tested apart. A shell cannot open with O_EXCL. Another probe may
# hold a device for a moment, so a busy one is tried twice. A virtual machine writes to a device without claiming it,
# which shows only among the open files; these are listed twice for the same reason.
list() { timeout 15 wipefs --noheadings --parsable --output DEVICE,TYPE,UUID,LABEL "$@" 2>&1; }
if found=$(list "$@"); then printf '%s\n' "$found"; printf 'read %s\n' "$@"
else for d; do
  if found=$(list "$d"); then printf '%s\nread %s\n' "$found" "$d"
  else printf 'error %s %s\n' "$d" "${found##*: }"; fi
done; fi
writers() { find /proc/[0-9]*/fd -maxdepth 1 -lname '/dev/*' -perm -u+w -printf 'open %l %h\n' 2>/dev/null; }
if open=$(writers | grep -F "$(printf 'open %s \n' "$@")"); then sleep 0.5; writers | grep -Fx "$open"; fi
if command -v perl >/dev/null; then perl -MFcntl -e '$| = 1;
  sub busy { return $! == 16 unless sysopen(F, $_, O_RDONLY | O_EXCL); close F; print "free $_\n"; 0 }
  @busy = grep { busy } @ARGV; select undef, undef, undef, 0.05 if @busy; busy and print "busy $_\n" for @busy;
  sysopen(F, $_, O_RDONLY) && sysread(F, $b, 4096) or print "error $_ $!\n" for @ARGV' "$@"
else python3 -u -c 'import os, sys, time
def busy(d):
  try: os.close(os.open(d, os.O_RDONLY | os.O_EXCL)); print("free", d)
  except OSError as e: return e.errno == 16
held = list(filter(busy, sys.argv[1:])); time.sleep(0.05)
for d in filter(busy, held): print("busy", d)
for d in sys.argv[1:]:
  try: open(d, "rb", 0).read(4096)
  except OSError as e: print("error", d, e.strerror)' "$@"; fi
