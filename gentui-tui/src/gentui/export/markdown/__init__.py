"""The export as Markdown.

Headings and bold labels at the top level are ours. What anyone else said is in a quote, a fence or a table's cell. A
reply is never copied through: it is read as the screen reads it, and written anew with its characters escaped.
"""
