# RUNTIME IMAGE...: a line for each, with its id, or with - if the host does not have it.
runtime=$1; shift
for image; do "$runtime" image inspect --format '{{.Id}}' "$image" 2>/dev/null | grep . || echo -; done
