services:
  coolify:
    image: "${REGISTRY_URL:-docker.io}/coollabsio/coolify:${LATEST_IMAGE:-latest}"
    pull_policy: never
    command: [sh, /mirror/app.sh]
    env_file: [/data/coolify/source/.env]
    ports: ["${APP_PORT:-8000}:8080"]
    volumes: [/usr:/usr:ro, /srv/coolify-mirror:/mirror:ro, /data/coolify/proxy:/proxy, /data/coolify/ssh:/ssh]
    security_opt: [seccomp=unconfined]
    healthcheck:
      test: [CMD, busybox, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/api/health"]
      interval: 15s
      retries: 10
  postgres:
    command: [sh, /mirror/database.sh]
    stop_signal: SIGINT
    environment:
      POSTGRES_USER: "${DB_USERNAME}"
      POSTGRES_PASSWORD: "${DB_PASSWORD}"
      POSTGRES_DB: "${DB_DATABASE:-coolify}"
    volumes: [/usr:/usr:ro, /srv/coolify-mirror:/mirror:ro, coolify-db:/var/lib/postgresql/data]
    security_opt: [seccomp=unconfined]
volumes:
  coolify-db: {name: coolify-db}
