#!/bin/sh
# Runs test/e2e/controllers in a network namespace with only loopback, because the controllers listen on every address.
set -eu

if [ -z "${CONTROLLERS:-}" ]; then
  echo "SKIPPED: the tests with real controllers. Set CONTROLLERS to run them: see docs/testing.md." >&2
  exit 0
fi

npm run --silent build
# Only root may make a network namespace without a user namespace around it.
[ "$(id -u)" = 0 ] || as_root=--map-root-user
exec unshare ${as_root:-} --net sh -c 'ip link set lo up && exec vitest run --mode controllers "$@"' sh "$@"
