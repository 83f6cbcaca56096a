# Needs POSTGRES_PASSWORD, in the environment or in a file .env beside this one. See docs/guides/server.md.

x-earmark: &earmark
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s # requests in flight get 10 s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: # any other EARMARK_ or AWS_ variable
    - path: .env
      required: false
  environment:
    EARMARK_DATA: /data
    EARMARK_DATABASE_URL: postgresql://earmark@db/earmark
    # Not in the URL, where characters such as @ and % would need escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
    EARMARK_PUBLIC_URL: ${EARMARK_PUBLIC_URL:-http://127.0.0.1:8000}
    EARMARK_TOKEN: ${EARMARK_TOKEN:-}
  volumes:
    - data:/data
  depends_on:
    db:
      condition: service_healthy

services:
  web:
    <<: *earmark
    command: [earmark, serve, --host, 0.0.0.0, --workers, "0"]
    ports:
      - "127.0.0.1:8000:8000" # put an HTTPS proxy in front of it
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s

  worker: &worker
    <<: *earmark
    command: [earmark, worker]
    healthcheck:
      test: [CMD, earmark, health]
      interval: 30s
      start_period: 60s

  # `docker compose --profile models up` adds word errors, speaker similarity and predicted MOS.
  model-worker:
    <<: *worker
    profiles: [models]
    build:
      context: .
      args:
        EXTRAS: "[models]"
    # gpus: all

  db:
    image: postgres:15
    restart: unless-stopped
    # A web process takes up to 20 connections, and each scoring process about 10.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: earmark
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it sets up a new volume, the server answers on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, earmark]
      interval: 5s
      start_period: 60s

volumes:
  data:
  database:
