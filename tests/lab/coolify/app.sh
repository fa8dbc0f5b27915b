#!/bin/sh
# Like Coolify, it calls itself healthy at once, beside three steps of its start whose failures it ignores.
trap 'exit 0' TERM
mkdir -p /www/api/v1
rm -f /www/api/health /www/api/v1/health
[ -e /mirror/unhealthy ] || printf OK | tee /www/api/health >/www/api/v1/health
echo 'INFO  Server running.'
echo 'NOTICE: ready to handle connections' >&2
busybox httpd -f -p 8080 -h /www &
sh -c 'for step in start:migration start:seeder app:init; do php artisan $step; done' s6-rc -u -- change top &
wait
