"""The report as files: HTML, LaTeX, CSV and SVG."""
