#!/usr/bin/env bash
# Installs the working tree outside the checkout in each way that users do, and uses it there.
# Arguments are the bin folders of more Node releases to try.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export npm_config_audit=false npm_config_fund=false npm_config_loglevel=error npm_config_prefer_offline=true
# A user has not set this, and ONNX Runtime's GPU libraries are not needed.
unset npm_config_nodedir
export ONNXRUNTIME_NODE_INSTALL=skip

new_project() {
  echo "== $1"
  mkdir "$work/$1" && cd "$work/$1"
  echo '{ "private": true }' >package.json
  cp "$root/scripts/package/use.mjs" .
}

check_types() {
  cat >typed.mts <<'TYPESCRIPT'
import { createCache } from 'vetocache';
import { cacheFetch } from 'vetocache/fetch';
import { VectorIndex } from 'vetocache/search';
export const score: number | undefined = (await new VectorIndex({ dimensions: 2 }).search([1, 0]))[0]?.score;
const cache = await createCache();
export const value: string = (await cache.wrap({ principal: 'acme', prompt: 'Hello' }, () => 'Hi')).value;
export const cached: typeof fetch = cacheFetch(cache, { principal: 'acme' });
// @ts-expect-error
await cache.lookup({ prompt: 'no principal' });
TYPESCRIPT
  echo "import vetocache = require('vetocache'); vetocache.createCache({ ttl: 60 });" >typed.cts
  "$root/node_modules/.bin/tsc" --noEmit --strict --module nodenext --target es2023 \
    --typeRoots "$root/node_modules/@types" --types node typed.mts typed.cts
}

mkdir "$work/source" && cd "$work/source"
git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -T - -cf - | tar -xf -
git init -q && git add -A && git -c user.name=check -c user.email=check@example.invalid commit -qm 'Working tree'

new_project git-url
npm install "git+file://$work/source"
node use.mjs native --embedder hashed
check_types

cd "$work/source"
ln -s "$root/node_modules" node_modules
tarball=$work/$(npm pack --pack-destination "$work" | tail -n 1)

new_project tarball
npm install "$tarball"
node use.mjs native --embedder local
check_types
for bin in "$@"; do PATH=$bin:$PATH node use.mjs native --embedder local; done
mkdir "$work/source/artifacts"
cp node_modules/vetocache/build/Release/vetocache.node "$work/source/artifacts/vetocache.linux-x64-gnu.node"

echo '== no compiler'
CC=false npm rebuild vetocache
node use.mjs fallback --embedder hashed

# The release workflow's steps, for the one target that this machine builds.
[ "$(uname -sm)" = 'Linux x86_64' ] || exit 0
cd "$work/source"
npm pkg set --json 'napi.targets=["x86_64-unknown-linux-gnu"]'
bash scripts/package/prebuilt.sh >/dev/null
mkdir "$work/release"
npm pack --pack-destination "$work/release" . ./npm/linux-x64-gnu >/dev/null

new_project prebuilt-without-scripts
npm install --ignore-scripts "$work"/release/*.tgz
node use.mjs native --embedder hashed --workers 2
npm rebuild vetocache
if [ -e node_modules/vetocache/build ]; then
  echo 'the addon was compiled although a prebuilt one is installed' >&2
  exit 1
fi
