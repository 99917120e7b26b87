"""A lookup, stage by stage: read, retrieve, rank, judge, answer. Each imports only earlier ones."""
