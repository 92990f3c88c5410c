name: mteval

on:
  # In a public repository, GitHub stops a schedule after 60 days without activity.
  schedule:
    - cron: "17 18 * * *" # UTC: 03:17 in Japan
  workflow_dispatch:
    inputs:
      promote:
        description: Ids of the runs to pin as baselines, or "latest". Leave empty to evaluate.
        type: string
      accept_regression:
        description: Pin them even if they regressed
        type: boolean

# One at a time, so that each night's history builds on the last.
concurrency: mteval

permissions:
  contents: read

env:
  # Set this repository variable to where pip finds mteval: git+https://HOST/PATH.git@COMMIT, or a path.
  MTEVAL_SOURCE: ${{ vars.MTEVAL_SOURCE }}

jobs:
  evaluate:
    if: ${{ !inputs.promote }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install mteval
        run: pip install "${MTEVAL_SOURCE:?Set the repository variable MTEVAL_SOURCE to the git URL of mteval}"
      - name: Restore the history
        uses: actions/cache/restore@v5
        with:
          path: |
            results/runs
            .mteval
          key: mteval-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: mteval-
      - name: Translate, score and gate
        run: mteval run --label "night-$GITHUB_RUN_NUMBER"
        # env:
        #   MY_API_KEY: ${{ secrets.MY_API_KEY }}
      - name: Keep the history
        if: ${{ always() }}
        uses: actions/cache/save@v5
        with:
          path: |
            results/runs
            .mteval
          key: mteval-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Upload the report
        if: ${{ always() }}
        uses: actions/upload-artifact@v7
        with:
          name: mteval-report
          path: |
            results/report.html
            results/junit.xml
            results/summary.md

  promote:
    if: ${{ inputs.promote }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install mteval
        run: pip install "${MTEVAL_SOURCE:?Set the repository variable MTEVAL_SOURCE to the git URL of mteval}"
      - name: Restore the history
        uses: actions/cache/restore@v5
        with:
          path: |
            results/runs
            .mteval
          key: mteval-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: mteval-
          fail-on-cache-miss: true
      - name: Pin the runs
        env:
          RUNS: ${{ inputs.promote }}
          ACCEPT: ${{ inputs.accept_regression }}
        run: |
          arguments=()
          if [ "$RUNS" != latest ]; then read -ra arguments <<< "$RUNS"; fi
          if [ "$ACCEPT" = true ]; then arguments+=(--accept-regression); fi
          mteval promote "${arguments[@]}"
      - name: Commit the baselines
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add baselines
          git diff --cached --quiet || git commit -m "Promote MT baselines"
          git push
