"""The reports on a run of tests: for a terminal, for CI and for a browser."""
