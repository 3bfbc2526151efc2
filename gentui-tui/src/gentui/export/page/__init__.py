"""The HTML pages: an exported conversation and, from `gentui.suite.reports.page`, the results of tests.

Python decides what a page says, and hands it over as JSON. The scripts in `assets/` only draw that, always as text
nodes, and draw what is folded only when it is opened. Both pages share the shell, the theme, and the drawing of a
conversation, its cards and a trace.
"""
