"""F0 contours, pitch events and mel-cepstra that other tools made."""
