"""Runs an Agent or a Team with Agno's own AG-UI adapter. Start reading at `runner.py`.

The adapter's `run_entity` is slow to import, since it needs a web server. So we call the modules that it would call:
they read each request, resolve each answer and translate each event.
"""
