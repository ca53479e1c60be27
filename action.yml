name: fleetwright
description: Validates a pull request, annotates its lines, and keeps one comment with the plan up to date
inputs:
  path:
    description: The folder that holds the fleet
    default: "."
  comment:
    description: Whether to post the plan. The job needs the permission pull-requests write
    default: "true"
  token:
    description: The token for the comment
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Build fleetwright
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --ignore-scripts --no-audit --no-fund && node scripts/build.mjs
    - name: Validate
      shell: bash
      env:
        FLEET: ${{ inputs.path }}
      run: node "$GITHUB_ACTION_PATH/dist/cli.js" validate --format github ${GITHUB_BASE_REF:+--base "origin/$GITHUB_BASE_REF"} -- "$FLEET"
    # A fork's token cannot write comments.
    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      env:
        FLEET: ${{ inputs.path }}
        FLEETWRIGHT_FORGE_TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/dist/cli.js" comment -- "$FLEET"
