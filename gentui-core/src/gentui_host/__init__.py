"""The child process that runs a user's agent in the user's own environment.

It imports only the standard library and the framework in hand, and works on Python 3.10, as the frameworks do.
`gentui_core.hosting` is the parent's side.
"""
