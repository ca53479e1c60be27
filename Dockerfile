# Any Debian-based image with Node 20.19 or later.
ARG BASE=node:22-bookworm-slim

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY scripts scripts
COPY schemas schemas
COPY src src
RUN node scripts/build.mjs

FROM ${BASE}
# git serves repositories given as a path. HTTPS needs only Node.
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/fleetwright
COPY package.json LICENSE ./
COPY schemas schemas
COPY --from=build /src/dist dist
ENV FLEETWRIGHT_CACHE_DIR=/tmp/fleetwright FLEETWRIGHT_LISTEN=0.0.0.0:8080
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/opt/fleetwright/dist/cli.js"]
CMD ["run"]
