# Copy this job into .gitlab-ci.yml. Set two CI/CD variables:
#   FLEETWRIGHT_IMAGE        an image built from fleetwright's Dockerfile
#   FLEETWRIGHT_FORGE_TOKEN  a masked project token with the role Reporter and the scope api; a job's own token cannot write notes
fleetwright:
  image:
    name: $FLEETWRIGHT_IMAGE
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    STATUS_BRANCH: fleet-status
    # The runner checks out as another user than the image's.
    GIT_CONFIG_COUNT: "1"
    GIT_CONFIG_KEY_0: safe.directory
    GIT_CONFIG_VALUE_0: $CI_PROJECT_DIR
  script:
    # The runner fetches only the merge request. The status branch names commits of the target branch.
    - git fetch --quiet --no-tags origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" || true
    - |
      if git fetch --quiet --no-tags origin "+refs/heads/$STATUS_BRANCH:refs/remotes/origin/$STATUS_BRANCH"; then
        STATUS="--status=origin/$STATUS_BRANCH"
      else
        STATUS=""
        echo "Branch $STATUS_BRANCH was not fetched, so the base is taken for what is live."
      fi
    # A pipeline for merged results has the target's tip checked out too.
    - BASE="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - fleetwright validate --base "$BASE" $STATUS --format junit > fleetwright.xml || true
    - fleetwright validate --base "$BASE" $STATUS --format gitlab > fleetwright.json || true
    - fleetwright comment $STATUS
  artifacts:
    when: always
    reports:
      junit: fleetwright.xml
      codequality: fleetwright.json
