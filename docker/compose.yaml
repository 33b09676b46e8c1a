# PostgreSQL and two replicas behind a proxy, on http://localhost:8000.
# It needs two secrets of your own, in the environment or in docker/.env: see docs/operations.md.
name: cutwise

x-replica: &replica
  build: ..
  environment:
    CUTWISE_API_KEY: ${CUTWISE_API_KEY:?make one with openssl rand -hex 32}
    CUTWISE_DATABASE: postgresql://cutwise:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres/cutwise
    # Each would else plan with the whole machine. The rest is for PostgreSQL.
    CUTWISE_MEMORY_BYTES: ${CUTWISE_MEMORY_BYTES:-35%}
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 340s # above CUTWISE_SHUTDOWN_SECONDS

services:
  postgres:
    image: postgres:17
    # Otherwise a statement that fails is written to the log, with its ids and labels.
    command: [postgres, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: cutwise
      POSTGRES_DB: cutwise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that sets up a new volume answers on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cutwise]
      interval: 2s
      retries: 60
    restart: unless-stopped

  replica-1: *replica
  replica-2: *replica

  proxy:
    image: nginx:1.28-alpine
    ports:
      # Put TLS in front before you open this to other machines: the key travels in a header.
      - 127.0.0.1:8000:8000
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    depends_on:
      # nginx looks up the replicas' addresses once, so it restarts when they are replaced.
      replica-1: &healthy
        condition: service_healthy
        restart: true
      replica-2: *healthy
    restart: unless-stopped
    stop_grace_period: 340s

volumes:
  database:
