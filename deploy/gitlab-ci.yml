# Copy this job into .gitlab-ci.yml. Set two CI/CD variables:
#   FLEETWRIGHT_IMAGE        an image built from fleetwright's Dockerfile
#   FLEETWRIGHT_FORGE_TOKEN  a masked project token with the scope api; a job's own token cannot write notes
fleetwright:
  image:
    name: $FLEETWRIGHT_IMAGE
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # The runner checks out as another user than the image's.
    GIT_CONFIG_COUNT: "1"
    GIT_CONFIG_KEY_0: safe.directory
    GIT_CONFIG_VALUE_0: $CI_PROJECT_DIR
  script:
    - fleetwright validate --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format junit > fleetwright.xml || true
    - fleetwright comment
  artifacts:
    when: always
    reports:
      junit: fleetwright.xml
