name: Build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"
  CARGO_PROFILE_DEV_DEBUG: "0"

jobs:
  # The end-to-end tests drive Xvfb, faketime and Debian's software drivers.
  all-tests:
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: scripts/test

  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y mesa-vulkan-drivers
      - name: Test the crates that need no GPU and no other program
        run: >-
          cargo test --locked -p sparkcast-kinds -p sparkcast-protocol -p sparkcast-json -p sparkcast-effect
          -p sparkcast-import -p sparkcast-sim -p sparkcast-scene -p sparkcast-client
      - name: Check the library alone
        run: cargo check --locked -p sparkcast-viewer
      - name: Check the server alone
        run: cargo check --locked -p sparkcast --no-default-features
      - run: cargo install --locked --path cli
      - name: Compare this system's CPU and adapter with the known checksums
        run: sparkcast doctor
      - run: sparkcast demo --headless
