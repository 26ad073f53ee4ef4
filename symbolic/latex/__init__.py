"""LaTeX as it looks: tokens, groups, scripts, fences and rows, and the printer. It knows no declarations."""
