"""What the app adds for `gentui A --vs B`. With one target, none of it is imported."""
