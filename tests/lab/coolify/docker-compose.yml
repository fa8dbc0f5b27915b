services:
  coolify:
    container_name: coolify
    restart: always
    networks: [coolify]
    depends_on: [postgres]
  postgres:
    image: postgres:15-alpine
    container_name: coolify-db
    restart: always
    networks: [coolify]
networks:
  coolify: {name: coolify, external: true}
