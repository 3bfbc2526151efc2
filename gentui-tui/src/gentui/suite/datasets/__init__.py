"""Runs a test for each row of its `cases`: reads the rows, and fills their cells into the test."""
