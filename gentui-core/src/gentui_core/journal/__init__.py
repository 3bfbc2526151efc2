"""One format for saved threads and recordings. docs/reference/formats.md describes it."""
