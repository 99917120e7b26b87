"""Stage 4: how sure to be of each family."""
