# Serial, because codemods starts its own workers when they pay.
- id: codemods-check
  name: codemods check
  description: Report ML library APIs that were removed or changed.
  entry: codemods check
  language: python
  types_or: [python, pyi, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: codemods-fix
  name: codemods fix
  description: Rewrite old ML library APIs where the rewrite is proved, and report the rest.
  entry: codemods fix
  language: python
  types_or: [python, pyi, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
