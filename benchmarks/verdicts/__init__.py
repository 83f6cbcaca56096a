"""What the joint model, choosing, stopping and growing gain, and whether their error rates hold."""
