- id: fleetwright
  name: fleetwright validate
  description: Checks the whole fleet, since its rules span files
  entry: fleetwright validate
  language: node
  pass_filenames: false
  files: (?i)\.(ya?ml|json|csv)$
