- id: agent-validate
  name: Validate Agent Skills
  description: Check every skill and dataset of the project with `agent validate`.
  language: node
  entry: agent validate
  # A deleted or renamed file can break a skill that the commit does not touch.
  always_run: true
  pass_filenames: false
