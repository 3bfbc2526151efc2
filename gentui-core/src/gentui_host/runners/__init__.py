"""A package for each file of `frameworks/` whose work is too much for one file.

Such a package imports its framework, so it is imported only once an agent of that framework has been found.
"""
