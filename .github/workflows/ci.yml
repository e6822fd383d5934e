name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    container: node:${{ matrix.node }}-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  compose:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --wait
      - run: for port in 8080 8081; do curl -sS "127.0.0.1:$port/health" | grep -F '"ok"'; done
      - run: docker compose --profile postgres up --build --wait
        env:
          VETOCACHE_STORE: postgres://vetocache:vetocache@postgres/vetocache
          VETOCACHE_INDEX: store
      - run: for port in 8080 8081; do curl -sS "127.0.0.1:$port/health" | grep -F '"ok"'; done
