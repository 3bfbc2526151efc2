"""Parts that any screen can use: drawing, Markdown, pickers, themes, and an app that survives errors."""
