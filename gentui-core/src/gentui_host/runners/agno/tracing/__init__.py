"""Reports Agno's runs, model calls and tools as spans. Start reading at `hooks.py`.

Agno's events do not say what a model was sent, and its hooks would have to be added to the user's own objects. So
this wraps the methods of its classes. It imports nothing from Agno or the adapter.
"""
