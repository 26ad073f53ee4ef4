- id: eqcheck
  name: eqcheck
  description: Check the displayed equations of manuscripts.
  entry: eqcheck verify
  language: python
  files: (?i)\.(tex|md|qmd|rmd|ipynb|rst)$
  # One call sees all the files, so a chapter is checked as part of its main file, and it uses every core itself.
  require_serial: true
