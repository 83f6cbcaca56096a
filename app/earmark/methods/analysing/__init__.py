"""What the methods share to analyse their ratings."""
