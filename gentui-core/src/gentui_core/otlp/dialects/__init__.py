"""A reader for each way in which spans describe agents. Each returns fields of a report, and None for what it lacks.

A backend may put any value under any name, so nothing here relies on a type. What has no known shape is kept as it is.
"""
