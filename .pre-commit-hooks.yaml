- id: fleetwright
  name: fleetwright validate
  description: Checks the whole fleet, since its rules span files
  entry: fleetwright validate
  language: node
  pass_filenames: false
  # pre-commit does not count a deleted file as changed, and a deletion can break what refers to it.
  always_run: true
