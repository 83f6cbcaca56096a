"""File in, file out, with no database: score, analyze, resynth, convert and train."""
