name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old glibc, so that the result loads on most distributions.
          - { name: linux-x64, runner: ubuntu-latest, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { name: linux-arm64, runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { name: darwin-arm64, runner: macos-latest }
          - { name: darwin-x64, runner: macos-15-intel }
          - { name: win32-x64, runner: windows-latest }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@1.95
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: ${{ matrix.container }}
        run: echo /opt/python/cp311-cp311/bin >>"$GITHUB_PATH"
      - name: Build
        run: |
          python -m pip install maturin==1.17.3
          python -m maturin build --release --out dist
          node crates/node/release.cjs platform dist
          node crates/node/release.cjs main dist
      - name: Install and try
        run: |
          mkdir trial && cd trial && echo '{}' >package.json
          python -m pip install ../dist/*.whl
          python -c 'import trimcheck as t; t.verify(lambda m, b, c: t.trim(m, max_tokens=b, count=c))'
          python -m trimcheck verify --cases 5000
          npm install ../dist/*.tgz
          node -e 'const t = require("trimcheck"); t.verify((m, maxTokens, count) => t.trim(m, { maxTokens, count }))'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist
