# Two replicas that share one cache, on ports 8080 and 8081 of this host.
x-replica: &replica
  build: .
  restart: unless-stopped
  # Longer than shutdownGraceMs, so that streams can finish.
  stop_grace_period: 35s
  environment:
    VETOCACHE_STORE: redis://valkey:6379
    VETOCACHE_UPSTREAM: ${VETOCACHE_UPSTREAM:-}
    VETOCACHE_ANTHROPIC_UPSTREAM: ${VETOCACHE_ANTHROPIC_UPSTREAM:-}
    VETOCACHE_ADMIN_TOKEN: ${VETOCACHE_ADMIN_TOKEN:-}
  volumes:
    - models:/data
  depends_on:
    valkey:
      condition: service_healthy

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

volumes:
  models:
  valkey:
