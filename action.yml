name: tenantgate
description: Check the Gateways and routes of a Flux or Argo CD repository, and fail a pull request that breaks a site.
inputs:
  path:
    description: The cluster's folder under Flux, or the file or folder of the first Applications under Argo CD.
    required: true
  options:
    description: Further options, separated by spaces or lines, such as `--pull ghcr.io` or `@tenantgate.options`.
    default: ""
runs:
  using: composite
  steps:
    - name: Restore the cache
      uses: actions/cache@v5
      with:
        path: ~/.cache/tenantgate
        # A cache never changes once it is saved, so each commit starts from the last one and saves its own.
        key: tenantgate-${{ runner.os }}-${{ runner.arch }}-${{ inputs.path }}-${{ github.sha }}
        restore-keys: tenantgate-${{ runner.os }}-${{ runner.arch }}-${{ inputs.path }}-
    - name: Install tenantgate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.ci/install-for-action" ~/.cache/tenantgate/programs >>"$GITHUB_PATH"'
      env:
        REPOSITORY: ${{ github.action_repository }}
        REVISION: ${{ github.action_ref }}
    # A fault that is there already fails no pull request. The next step fails on the new ones.
    - name: Annotate the findings
      shell: bash
      run: |
        set -f
        tenantgate check --expand --chart-cache ~/.cache/tenantgate $OPTIONS --warn all -o github -- "$CLUSTER"
      env:
        CLUSTER: ${{ inputs.path }}
        OPTIONS: ${{ inputs.options }}
    - name: Summarise the change, and fail if it breaks a site
      if: ${{ !cancelled() && github.event_name == 'pull_request' }}
      shell: bash
      run: |
        set -f
        # The first parent of GitHub's merge commit is the base. That of any other commit would hide a part of the change.
        if [ "$(git rev-parse --quiet --verify HEAD^2)" != "$PROPOSED" ]; then
          echo "::error::tenantgate needs the pull request's merge commit and its parents. Give actions/checkout 'fetch-depth: 2', and no 'ref'."
          exit 2
        fi
        tenantgate plan --expand --chart-cache ~/.cache/tenantgate $OPTIONS --base HEAD^ --deny variable-unresolved -o markdown -- "$CLUSTER" |
          tee -a "$GITHUB_STEP_SUMMARY"
      env:
        CLUSTER: ${{ inputs.path }}
        OPTIONS: ${{ inputs.options }}
        PROPOSED: ${{ github.event.pull_request.head.sha }}
