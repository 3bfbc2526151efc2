"""Charts as lines of coloured text. Nothing here knows of Textual."""
