# Copy to .github/workflows/wabench.yml. See gate.md.
name: wabench
on: pull_request

permissions:
  contents: read
  pull-requests: write

env:
  # The tag or commit that wrote the baseline, as `wabench --version` shows it. Another may count differently.
  WABENCH_VERSION: d7dc8d4

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - run: go install "github.com/wabench/wabench/cmd/wabench@$WABENCH_VERSION"

      # --strict refuses an option that has no effect, which the gate could not see change.
      - name: Run the scenario
        run: wabench run orders.toml --strict --out out/orders

      - name: Compare with the baseline
        if: ${{ !cancelled() && hashFiles('out/orders/result.json') != '' }}
        shell: bash # which sets pipefail, so that exit code 3 fails the step
        run: wabench compare baseline.json out/orders --format markdown | tee comment.md "$GITHUB_STEP_SUMMARY"

      # A pull request from a fork may not comment, and has the job's summary only.
      - name: Comment
        if: ${{ !cancelled() && hashFiles('comment.md') != '' && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file comment.md --edit-last --create-if-none

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: wabench-report
          path: out/orders
