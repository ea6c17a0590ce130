# Planner for a team. Set the three variables marked `:?` in a .env file beside this one: docs/guides/deploy.md says how.
name: planner

x-planner: &planner
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://planner:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}@postgres/planner
    CELERY_BROKER_URL: redis://redis/0
    PLANNER_SECRET_KEY: ${PLANNER_SECRET_KEY:?Set PLANNER_SECRET_KEY}
    PLANNER_BASE_URL: ${PLANNER_BASE_URL:?Set PLANNER_BASE_URL}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *planner
    command: ["web", "--host", "0.0.0.0"]
    ports:
      - "127.0.0.1:8000:8000"

  worker:
    <<: *planner
    command: ["worker"]
    healthcheck:
      disable: true # The image's check asks the web server, and a worker has none.
    deploy:
      replicas: 2

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: planner
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "planner"]
      interval: 5s

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: ["redis-server", "--save", ""] # A message only wakes a worker, so none needs keeping.
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

volumes:
  postgres:
