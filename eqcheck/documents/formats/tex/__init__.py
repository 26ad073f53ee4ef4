"""As much of TeX as it takes to see a formula as TeX does: tokens, definitions, conditionals and expansion."""
