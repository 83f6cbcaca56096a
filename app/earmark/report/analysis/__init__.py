"""How the metrics relate to the listeners."""
