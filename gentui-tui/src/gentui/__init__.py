"""Try, debug and test an AI agent from a terminal."""
