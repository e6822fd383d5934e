# Two replicas that share one cache, on ports 8080 and 8081 of this host.
# To keep both the entries and their index in Postgres:
#   VETOCACHE_STORE=postgres://vetocache:vetocache@postgres/vetocache VETOCACHE_INDEX=store \
#     docker compose --profile postgres up
x-replica: &replica
  build: .
  restart: unless-stopped
  # Longer than shutdownGraceMs, so that streams can finish.
  stop_grace_period: 35s
  environment:
    VETOCACHE_STORE: ${VETOCACHE_STORE:-redis://valkey:6379}
    VETOCACHE_INDEX: ${VETOCACHE_INDEX:-memory}
    VETOCACHE_UPSTREAM: ${VETOCACHE_UPSTREAM:-}
    VETOCACHE_ANTHROPIC_UPSTREAM: ${VETOCACHE_ANTHROPIC_UPSTREAM:-}
    VETOCACHE_ADMIN_TOKEN: ${VETOCACHE_ADMIN_TOKEN:-}
  volumes:
    - models:/data
  depends_on:
    valkey:
      condition: service_healthy
    postgres:
      condition: service_healthy
      required: false

services:
  replica-1:
    <<: *replica
    ports: ["127.0.0.1:8080:8080"]
  replica-2:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]
  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: valkey-server --appendonly yes --maxmemory 2gb --maxmemory-policy noeviction
    volumes:
      - valkey:/data
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 2s
      retries: 30
  postgres:
    profiles: [postgres]
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    command: postgres -c shared_buffers=1GB -c maintenance_work_mem=1GB
    # A parallel build keeps its graph in shared memory.
    shm_size: 2gb
    environment:
      POSTGRES_USER: vetocache
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-vetocache}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, vetocache]
      interval: 2s
      retries: 30

volumes:
  models:
  postgres:
  valkey:
