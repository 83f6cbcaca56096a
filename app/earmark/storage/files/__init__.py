"""Where audio, corpora and models are kept: a folder or a bucket."""
