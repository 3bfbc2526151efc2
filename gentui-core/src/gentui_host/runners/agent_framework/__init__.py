"""Runs an agent or a workflow with Agent Framework's official adapter. Start reading at `runner.py`.

Each thread has an adapter of its own, around a copy of the user's object whose `run` we stand between.
"""
