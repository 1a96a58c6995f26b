# Build the image first, as the Dockerfile's first line says. Then:
#
#   export MATHTAG_PREFECT_PASSWORD="mathtag:$(openssl rand -hex 24)"
#   MATHTAG_PROJECT=/srv/mathtag MATHTAG_USER="$(id -u):$(id -g)" docker compose -f infra/compose.yaml up --detach
#
# Prefect's UI is at http://127.0.0.1:4200, and asks for that password.
name: mathtag

x-common: &common
  image: mathtag  # for the server too, so that it has the client's version of Prefect
  pull_policy: never
  user: ${MATHTAG_USER:-1000:1000}
  init: true
  restart: unless-stopped

services:
  prefect:
    <<: *common
    entrypoint: [prefect, server, start, --host, 0.0.0.0]
    environment:
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_API_AUTH_STRING: &password ${MATHTAG_PREFECT_PASSWORD:?set it to name:password}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
    ports:
      - 127.0.0.1:4200:4200
    volumes:
      - prefect:/state
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      start_period: 3m

  serve:
    <<: *common
    command: [serve, --cron, "${MATHTAG_CRON:-0 2 * * *}", --timezone, "${MATHTAG_TIMEZONE:-UTC}"]
    environment:
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: *password
      PREFECT_UI_URL: http://127.0.0.1:4200
      # Passed on from your environment, if set.
      MATHTAG_LLM_API_KEY:
      YOUTUBE_API_KEY:
      MATHTAG_WEBHOOK_URL:
    volumes:
      - type: bind
        source: ${MATHTAG_PROJECT:?set it to the absolute path of the project}
        target: /project
      - cache:/state
    depends_on:
      prefect:
        condition: service_healthy
    stop_grace_period: 1m

volumes:
  prefect:
  cache:
