# One app as a sandbox for agents: `workerwright mcp --http --app /app`. See docs/mcp.md.
ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /opt/workerwright
COPY . .
# The secret is optional. It is for a registry of your own, and stays out of the image.
RUN --mount=type=secret,id=npmrc,target=/root/.npmrc \
    npm ci --no-audit --no-fund \
    && npm run prepare \
    && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
    && rm -r src package-lock.json

FROM ${BASE}
COPY --from=build /opt/workerwright /opt/workerwright
RUN install -d -o node -g node /data
USER node
WORKDIR /data
ENV WORKERWRIGHT_HOME=/data
EXPOSE 7337
ENTRYPOINT ["node", "/opt/workerwright/bin/workerwright.js"]
CMD ["mcp", "--http", "--host", "0.0.0.0", "--app", "/app"]
