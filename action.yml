name: codemods review
description: Review a pull request for old ML library APIs, and suggest verified rewrites.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The revision to compare with. The checkout needs its history (fetch-depth 0).
    default: ${{ github.event.pull_request.base.sha }}
  rules:
    description: Packs or rule files, one a line. Naming a pack also verifies the author's own edits.
    default: ""
  post:
    description: Post a review with suggestions (true), or only annotate (false).
    default: "true"
  fail-on-findings:
    description: Fail the step if there are findings. An error always fails it.
    default: "true"
  token:
    description: A token that may write to pull requests. With a read-only one, findings become annotations.
    default: ${{ github.token }}
  working-directory:
    description: The folder to review.
    default: "."

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # -I keeps the pull request's files off the import path.
    - name: Install codemods
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/codemods"
        "$RUNNER_TEMP/codemods/bin/pip" install --quiet "${GITHUB_ACTION_PATH}[github]"

    # Inputs reach the script as variables, so that none is ever read as shell code.
    - name: Review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        RULES: ${{ inputs.rules }}
        POST: ${{ inputs.post }}
        FAIL: ${{ inputs.fail-on-findings }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        options=("--base=$BASE")
        while read -r rules; do
          if [ -n "$rules" ]; then options+=("--rules=$rules"); fi
        done <<< "$RULES"
        if [ "$POST" = true ]; then options+=(--post); else options+=(--format=github); fi
        status=0
        "$RUNNER_TEMP/codemods/bin/codemods" review "${options[@]}" || status=$?
        if [ "$status" = 1 ] && [ "$FAIL" != true ]; then status=0; fi
        exit "$status"
