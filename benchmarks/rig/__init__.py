"""What the load, fault and worker benchmarks share."""
