"""A file for each key under `expect`. `registry.py` lists them, and says what each must have."""
