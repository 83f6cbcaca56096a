"""Taking a test: joining, pages, clips and answers."""
