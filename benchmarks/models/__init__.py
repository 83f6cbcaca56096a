"""Benchmarks of the metrics that use pretrained models."""
