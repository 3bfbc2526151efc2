"""Running one script through uv."""
