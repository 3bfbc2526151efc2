"""Two targets side by side, with no screen: sending to both, pairing their turns, and comparing texts."""
