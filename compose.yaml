# The console on PostgreSQL and Redis. See docs/deployment.md.
name: oo-admin

x-console: &console
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://oo:${POSTGRES_PASSWORD:?Put it in .env}@postgres:5432/oo
    REDIS_URL: redis://redis:6379/0
    OO_SECRET_KEY: ${OO_SECRET_KEY:?Put it in .env}
    OO_PUBLIC_URL: ${OO_PUBLIC_URL:-}
    OO_ADMIN_PASSWORD: ${OO_ADMIN_PASSWORD:-}
  env_file:
    - path: .env
      required: false
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *console
    command: [web, --host=0.0.0.0]
    # Only a proxy on this machine can reach it.
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *console
    command: [worker]

  beat:
    <<: *console
    command: [beat]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: oo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that prepares a new volume answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=oo]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --maxmemory-policy, noeviction, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  postgres:
