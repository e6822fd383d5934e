# Publishes the package and its prebuilt addons when a version's tag is pushed. It needs the secret NPM_TOKEN.
name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  addon:
    runs-on: ${{ matrix.runner }}
    strategy:
      matrix:
        include:
          # An old glibc, so that the binary loads on every newer one.
          - { platform: linux-x64-gnu, runner: ubuntu-latest, image: "node:20-bullseye" }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: "node:20-bullseye" }
          - { platform: linux-x64-musl, runner: ubuntu-latest, image: "node:20-alpine" }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    env:
      BUILD: npm run build && test -f build/Release/vetocache.node && npx vitest run test/search
    steps:
      - uses: actions/checkout@v4
      - if: ${{ matrix.image }}
        run: >
          docker run --rm --volume "$PWD:/source" --workdir /source ${{ matrix.image }}
          sh -c "if command -v apk; then apk add build-base python3; fi && $BUILD"
      - if: ${{ !matrix.image }}
        uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: ${{ !matrix.image }}
        run: sh -c "$BUILD"
      - run: cp build/Release/vetocache.node vetocache.${{ matrix.platform }}.node
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: vetocache.${{ matrix.platform }}.node
          if-no-files-found: error

  publish:
    needs: [checks, addon]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm run build
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      - run: bash scripts/package/prebuilt.sh
      - name: Publish the addons, then the package that needs them
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for folder in npm/* .; do npm publish "./$folder" --access public; done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
