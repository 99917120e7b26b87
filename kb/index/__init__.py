"""Terms, postings and arrays: the search index, written and read."""
