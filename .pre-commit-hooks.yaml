- id: tenantgate-check
  name: tenantgate check
  description: Fail if a request would fail, reach the wrong route, or be exposed
  entry: tenantgate check
  language: rust
  # A commit that only removes a file, or changes a template, counts too.
  always_run: true
  # A verdict needs the whole platform, not the changed files: name it in `args`.
  pass_filenames: false
- id: tenantgate-plan
  name: tenantgate plan
  description: Show what the commit changes, and stop one that breaks or exposes a site
  entry: tenantgate plan --base HEAD --expand
  language: rust
  always_run: true
  pass_filenames: false
  verbose: true
