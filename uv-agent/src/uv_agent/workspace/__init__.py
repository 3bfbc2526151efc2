"""What the engine knows of the folder that it works in."""
