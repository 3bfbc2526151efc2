"""The files in messages and results: finding, naming and saving them. Nothing here fetches anything."""
