"""The three model APIs, over httpx."""
