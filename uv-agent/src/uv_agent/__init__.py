"""A coding agent whose only action is running Python through uv."""
