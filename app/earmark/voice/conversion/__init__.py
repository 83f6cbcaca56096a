"""Two baselines of voice conversion."""
