"""The database and the audio store."""
