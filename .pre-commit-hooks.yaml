- id: tenantgate-check
  name: tenantgate check
  description: Report what a render would refuse, and what the cluster would hide
  entry: tenantgate check
  language: rust
  files: \.(ya?ml|json)$
  # A verdict needs the whole platform, not the changed files: name it in `args`.
  pass_filenames: false
