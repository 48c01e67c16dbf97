name: sparkcast

services:
  server:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    ports:
      - "7878:7878"
    environment:
      # If it is empty the server makes one, and shows it on its first start.
      SPARKCAST_TOKEN: ${SPARKCAST_TOKEN:-}
      SPARKCAST_ALLOW_ORIGIN: ${SPARKCAST_ALLOW_ORIGIN:-}
      SPARKCAST_LOG_JSON: "true"
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped

volumes:
  data:
