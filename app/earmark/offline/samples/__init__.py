"""`earmark samples`: the static page of audio that goes with a paper."""
