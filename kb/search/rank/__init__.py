"""Stage 3: the shortlisted families in order."""
