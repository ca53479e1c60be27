name: fleetwright
description: Validates a pull request, annotates its lines, and keeps one comment with the plan up to date
inputs:
  path:
    description: The folder that holds the fleet
    default: "."
  follow:
    description: Whether to read what Flux or Argo CD would apply, if fleetwright.yaml lists no targets
    default: "false"
  comment:
    description: Whether to post the plan. The job needs the permission pull-requests write
    default: "true"
  status-branch:
    description: The branch that says what has been applied. Until it exists, or if this is empty, the base stands in
    default: fleet-status
  token:
    description: The token for the comment
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Build fleetwright
      shell: bash
      # In a container job, github.action_path is the path outside the container. The variable is right in both.
      run: |
        cd "$GITHUB_ACTION_PATH"
        node scripts/install.mjs
        node scripts/build.mjs
    # In a container job, the checkout belongs to another user, and git would refuse to read it.
    - name: Trust the checkout
      if: ${{ job.container.id != '' }}
      shell: bash
      run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
    - name: Find the status branch
      id: status
      if: ${{ inputs.status-branch != '' && github.base_ref != '' }}
      shell: bash
      env:
        FLEET: ${{ inputs.path }}
        BRANCH: ${{ inputs.status-branch }}
      # A checkout with the whole history has the branch already, even if it has kept no credentials to fetch it with.
      run: |
        git -C "$FLEET" fetch --quiet --no-tags origin "+refs/heads/$BRANCH:refs/remotes/origin/$BRANCH" || true
        if git -C "$FLEET" show-ref --quiet --verify "refs/remotes/origin/$BRANCH"; then
          echo "ref=origin/$BRANCH" >> "$GITHUB_OUTPUT"
        else
          echo "There is no branch $BRANCH, so the base is taken for what is live."
        fi
    - name: Validate
      shell: bash
      env:
        FLEET: ${{ inputs.path }}
        STATUS: ${{ steps.status.outputs.ref }}
        FOLLOW: ${{ inputs.follow }}
      run: |
        [ "$FOLLOW" = true ] || FOLLOW=
        node "$GITHUB_ACTION_PATH/dist/cli.js" validate --format github ${GITHUB_BASE_REF:+--base "origin/$GITHUB_BASE_REF"} ${STATUS:+"--status=$STATUS"} ${FOLLOW:+--follow} -- "$FLEET"
    # A fork's token cannot write comments.
    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      env:
        FLEET: ${{ inputs.path }}
        STATUS: ${{ steps.status.outputs.ref }}
        FOLLOW: ${{ inputs.follow }}
        FLEETWRIGHT_FORGE_TOKEN: ${{ inputs.token }}
      run: |
        [ "$FOLLOW" = true ] || FOLLOW=
        node "$GITHUB_ACTION_PATH/dist/cli.js" comment ${STATUS:+"--status=$STATUS"} ${FOLLOW:+--follow} -- "$FLEET"
