services:
  sandbox:
    build: .
    # The server answers only to its own name, which other services then use: http://sandbox:7337/mcp
    hostname: sandbox
    environment:
      WORKERWRIGHT_MCP_TOKEN: ${WORKERWRIGHT_MCP_TOKEN:?Set it to a random text of 16 characters or more}
    ports:
      - 127.0.0.1:7337:7337
    volumes:
      - ${APP:?Set it to the folder of the app, like ./workers-out/shortlinks}:/app:ro
      - snapshots:/data
    tmpfs:
      - /tmp
    read_only: true
    init: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  snapshots:
