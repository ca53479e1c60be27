# Any Debian-based image with Node 20.19 or later.
ARG BASE=node:22-bookworm-slim
# Any image with micromamba. Debian has none of kustomize, helm and sops, so they come from conda-forge.
ARG TOOLS=mambaorg/micromamba:2

FROM ${TOOLS} AS tools
RUN micromamba create -y -q -p /tmp/tools --override-channels -c conda-forge kustomize=5 kubernetes-helm=4 go-sops=3

FROM ${BASE} AS build
# The build rehearses a sync, to save its bytecode.
RUN apt-get update && apt-get install -y --no-install-recommends git
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY scripts scripts
COPY schemas schemas
COPY src src
COPY example-repo example-repo
RUN node scripts/build.mjs

FROM ${BASE}
# ssh refuses to run for a user without a name.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git gpg openssh-client \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --user-group --home-dir /tmp --no-create-home fleetwright \
 && ln -s /opt/fleetwright/dist/cli.js /usr/local/bin/fleetwright
COPY --from=tools /tmp/tools/bin/kustomize /tmp/tools/bin/helm /tmp/tools/bin/sops /usr/local/bin/
WORKDIR /opt/fleetwright
COPY package.json LICENSE ./
COPY schemas schemas
# `init` copies its starters from here.
COPY example-repo example-repo
COPY --from=build /src/dist dist
# Only /tmp is written to.
ENV FLEETWRIGHT_CACHE_DIR=/tmp/cache FLEETWRIGHT_LISTEN=:8080
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["fleetwright"]
CMD ["run"]
