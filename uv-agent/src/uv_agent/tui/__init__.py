"""The terminal app. Nothing that its first screen imports may load the engine or pydantic."""
