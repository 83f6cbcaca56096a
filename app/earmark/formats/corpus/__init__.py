"""The audio of several systems, and what is known of each utterance."""
