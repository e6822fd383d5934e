#!/usr/bin/env bash
# Makes a package under npm/ of each artifacts/vetocache.PLATFORM.node, and lists them as optional dependencies.
# That list is never committed: until the packages are published, it would break `npm ci`.
set -euo pipefail
napi=node_modules/.bin/napi
$napi create-npm-dirs
$napi artifacts --output-dir artifacts
$napi pre-publish --skip-optional-publish --no-gh-release --tag-style npm
