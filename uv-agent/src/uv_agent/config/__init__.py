"""Settings. `layers` reads and edits the files without loading pydantic; `load` gives the checked result."""
