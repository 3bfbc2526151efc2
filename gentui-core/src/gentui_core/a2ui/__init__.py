"""How A2UI travels over AG-UI. What its messages mean is left to the `a2ui` extra of the app."""
