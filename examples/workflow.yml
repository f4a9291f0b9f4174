name: trimcheck
on: [push, pull_request]
env:
  TRIMCHECK_URL: ${{ vars.TRIMCHECK_URL }} # the git URL of trimcheck
jobs:
  verify:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "git+$TRIMCHECK_URL" .
      - run: >
          mkdir -p tests/trimcheck &&
          trimcheck verify --python app.memory:trim
          --seed ${{ github.run_number }} --cases 100000 --shard ${{ matrix.shard }}/4
          --baseline tests/trimcheck --save findings --junit findings/junit.xml
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: findings-${{ matrix.shard }}
          path: findings
