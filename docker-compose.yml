# Replicas on Postgres behind an HTTPS proxy. docs/operations.md has the steps.
services:
  proxy:
    image: caddy:2.11-alpine
    restart: unless-stopped
    ports:
      - "${MIEN_HTTPS_PORT:-443}:443"
    environment:
      MIEN_DOMAIN: ${MIEN_DOMAIN:-localhost}
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    healthcheck:  # It also takes replicas that are not ready out of use: see the Caddyfile.
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9000"]
      interval: 1s
      timeout: 2s
      retries: 10
    networks: [outside, service]
    depends_on:
      mien:
        condition: service_healthy

  mien:
    build: .
    restart: unless-stopped
    init: true
    deploy:
      replicas: ${MIEN_REPLICAS:-2}
    environment:
      MIEN_API_KEY: ${MIEN_API_KEY:?Set it in .env, to the output of openssl rand -hex 32}
      MIEN_DATABASE_URL: postgresql://mien@postgres/mien
      MIEN_ENCRYPTION_KEY_FILE: /run/secrets/encryption_key
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set it in .env, to the output of openssl rand -hex 32}
    secrets: [encryption_key]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s
    networks: [service, storage]
    depends_on:
      postgres:
        condition: service_healthy

  watch:  # docs/cameras.md has the steps.
    profiles: [cameras]
    build: .
    command: [mien, watch, --config, /run/secrets/cameras]
    restart: unless-stopped
    init: true
    environment:
      MIEN_URL: http://mien:8000
    secrets: [cameras]
    healthcheck:  # The service tells whether its cameras are online.
      disable: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    networks: [service]
    depends_on:
      mien:
        condition: service_healthy

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: mien
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mien]
      interval: 2s
      retries: 30
    networks: [storage]

secrets:  # User 10001 must be able to read them.
  encryption_key:
    file: ./encryption.key
  cameras:
    file: ./cameras.toml

networks:
  outside:
  service:
  storage:
    internal: true

volumes:
  certificates:
  database:
