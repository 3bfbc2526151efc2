"""The program that confines itself and then becomes a command. It is for Linux.

It is a process of its own because a process with threads cannot enter a user namespace, and because Python code
between fork and exec can deadlock. It starts for every script, so it imports as little as it can, and
nothing of `uv_agent`.
"""
