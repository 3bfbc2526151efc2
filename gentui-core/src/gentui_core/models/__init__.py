"""A bare model as a Client, and the code for model APIs that it shares with uv-agent."""
