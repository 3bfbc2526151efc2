"""One format for saved threads and recordings. docs/formats.md describes it."""
