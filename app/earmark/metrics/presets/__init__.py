"""Other tools' definitions, one file each, for numbers that compare with other people's papers."""
