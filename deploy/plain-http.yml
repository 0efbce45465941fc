# Adds plain HTTP for CompreFace's clients on a private network. docs/compreface.md has the steps.
services:
  proxy:
    ports:
      - "${MIEN_HTTP_ADDRESS:?Set it in .env, to this machine's private address}:${MIEN_HTTP_PORT:-8000}:8000"
    volumes:
      - ./deploy/plain-http.caddy:/etc/caddy/sites/plain-http.caddy:ro
