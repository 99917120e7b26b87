"""The failures of a CI run: the verdict of each, and their history over the recorded runs."""
