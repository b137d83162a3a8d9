# Two servers and a worker behind TLS, on one machine. docs/deployment.md says what to put in .env.
name: runreel

x-runreel: &runreel
  build: .
  restart: unless-stopped
  # Longer than RUNREEL_SHUTDOWN_SECONDS.
  stop_grace_period: 30s
  env_file: .env
  environment:
    DATABASE_URL: postgres://runreel:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/runreel
    REDIS_URL: redis://redis
    RUNREEL_SECRET_KEY: ${RUNREEL_SECRET_KEY:?Set RUNREEL_SECRET_KEY in .env}
    RUNREEL_PUBLIC_URL: https://${DOMAIN:?Set DOMAIN in .env}
    RUNREEL_ALLOWED_HOSTS: server-1,server-2
    RUNREEL_BEHIND_PROXY: "true"
    RUNREEL_UPKEEP: "false"
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  server-1: *runreel
  server-2: *runreel

  worker:
    <<: *runreel
    command: [worker]
    healthcheck: { disable: true }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: runreel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, runreel]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 20

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    configs:
      - { source: caddyfile, target: /etc/caddy/Caddyfile }
    volumes:
      - certificates:/data

configs:
  caddyfile:
    content: |
      {
        # A share link's key is in its query string, and errors are logged with the request.
        log default {
          format filter {
            request>uri regexp \?.* ""
            request>headers delete
          }
        }
      }

      ${DOMAIN} {
        log
        respond /metrics 404
        reverse_proxy server-1:8000 server-2:8000 {
          lb_policy least_conn
          lb_try_duration 5s
          health_uri /readyz
          health_interval 5s
        }
      }

volumes:
  data:
  postgres:
  redis:
  certificates:
