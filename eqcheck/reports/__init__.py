"""One `Report`, shown as text, JSON, HTML, GitHub annotations, a patch, or Markdown in a notebook."""
