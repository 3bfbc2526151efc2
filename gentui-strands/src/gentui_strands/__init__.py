"""A Gentui client for a Strands agent in your own process."""
