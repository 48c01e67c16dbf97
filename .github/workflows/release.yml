# A tag such as v0.2.0 releases that version of CHANGELOG.md.
name: Release

on:
  push:
    tags: ["v[0-9]+.*"]

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"

defaults:
  run:
    shell: bash

jobs:
  # It stays a draft until all of its files are there.
  draft:
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag names the packages' version
        run: |
          [[ $(cargo pkgid sparkcast) == *"@${GITHUB_REF_NAME#v}" ]]
          [[ v$(jq -r .version web/package.json) == "$GITHUB_REF_NAME" ]]
      - uses: taiki-e/create-gh-release-action@v1
        with:
          changelog: CHANGELOG.md
          draft: true
          token: ${{ github.token }}

  native:
    needs: draft
    strategy:
      fail-fast: false
      matrix:
        # The older Ubuntu, so that the files run on older C libraries.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - uses: taiki-e/upload-rust-binary-action@v1
        with:
          bin: sparkcast
          manifest-path: cli/Cargo.toml
          target: ${{ runner.os == 'macOS' && 'universal-apple-darwin' || '' }}
          include: LICENSE-APACHE,LICENSE-MIT,CHANGELOG.md
          checksum: sha256
          token: ${{ github.token }}
      - run: scripts/pack-c
      - run: gh release upload "$GITHUB_REF_NAME" target/sparkcast-c-*.zip
        env:
          GH_TOKEN: ${{ github.token }}
      - run: scripts/pack-godot
      - uses: actions/upload-artifact@v4
        with:
          name: godot-${{ matrix.os }}
          path: target/godot-addon

  # One add-on with every system's library, so that a game can be exported to any of them.
  godot:
    needs: native
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: godot-*
          merge-multiple: true
      - run: zip -qr sparkcast-godot.zip addons && gh release upload "$GITHUB_REF_NAME" sparkcast-godot.zip
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  image:
    needs: native
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - id: names
        uses: docker/metadata-action@v5
        with:
          images: ghcr.io/${{ github.repository }}
          tags: type=semver,pattern={{version}}
      - uses: docker/build-push-action@v6
        with:
          context: .
          file: docker/Dockerfile
          push: true
          tags: ${{ steps.names.outputs.tags }}
          labels: ${{ steps.names.outputs.labels }}

  # Last, since a package that is published cannot be taken back.
  packages:
    needs: [godot, image]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          registry-url: https://registry.npmjs.org
      - run: rustup update stable
      # The npm package's modules come from a built binary.
      - run: cargo build --locked --package sparkcast --no-default-features
      - run: npm ci --ignore-scripts && npm pack
        working-directory: web
      - run: cargo publish --locked --workspace
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
      - run: npm publish ./web/sparkcast-*.tgz
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
      - run: gh release upload "$GITHUB_REF_NAME" web/sparkcast-*.tgz && gh release edit "$GITHUB_REF_NAME" --draft=false
        env:
          GH_TOKEN: ${{ github.token }}
