services:
  earmark:
    build: .
    init: true
    restart: unless-stopped
    ports:
      - "127.0.0.1:8000:8000" # put an HTTPS proxy in front of it
    environment:
      EARMARK_PUBLIC_URL: ${EARMARK_PUBLIC_URL:-}
      EARMARK_TOKEN: ${EARMARK_TOKEN:-}
      EARMARK_DATABASE_URL: ${EARMARK_DATABASE_URL:-}
    volumes:
      - data:/data

volumes:
  data:
