name: Nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [trim, cutoff, turns, parse, formats]
        shard: [1, 2, 3]
    env:
      SANITIZER: ${{ matrix.shard == 1 && 'address' || 'none' }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ matrix.shard == 1 && 'nightly' || 'stable' }}
      - uses: actions/cache@v4
        with:
          path: fuzz/corpus
          key: corpus-${{ matrix.target }}-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: corpus-${{ matrix.target }}-${{ matrix.shard }}-
      - run: .ci/tools cargo-fuzz && echo "$PWD/target/ci/tools/bin" >>"$GITHUB_PATH"
      - run: cargo build --release
      - run: .ci/fuzz 1200 ${{ matrix.target }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: fuzz-${{ matrix.target }}-${{ matrix.shard }}
          path: |
            fuzz/artifacts
            fuzz/corpus

  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: >
          cargo run --release -- verify --seed ${{ github.run_number }} --time 15m
          --shard ${{ matrix.shard }}/4 --save findings
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: findings-${{ matrix.shard }}
          path: findings

  exhaustive:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: cargo test --release -p trimcheck-zoo --test exhaustive -- --ignored --nocapture

  mutants:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: .ci/tools cargo-mutants && echo "$PWD/target/ci/tools/bin" >>"$GITHUB_PATH"
      # Exit 3 is for mutants that loop for ever, which count as caught.
      - run: cargo mutants -p trimcheck-core -p trimcheck-oracle --jobs 2 || test $? = 3
      - run: test ! -s mutants.out/missed.txt
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: mutants
          path: mutants.out

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: dtolnay/rust-toolchain@stable
      - run: .ci/install
