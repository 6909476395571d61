name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  # Each binary is built on its own platform, so that it is tried before it is published.
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      AGENT_BINARY: dist/agent-${{ matrix.target }}${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
      - id: pinned
        run: echo "deno=$(jq -r 'first(.optionalDependencies[])' package.json)" >> "$GITHUB_OUTPUT"
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ steps.pinned.outputs.deno }}
      - run: deno task build --target ${{ matrix.target }}
      - name: The tag names this version
        run: test "v$("$AGENT_BINARY" --version)" = "$GITHUB_REF_NAME"
      - run: deno test -A --no-check tests/packaging/binary.js
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ env.AGENT_BINARY }}
          if-no-files-found: error

  publish:
    needs: [check, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: mv "$(npm pack --silent)" dist/agent.tgz
      - run: sha256sum agent* > SHA256SUMS
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
