"""What every feature uses: the installation, an experiment's record, and deleting safely."""
