"""Writes a conversation to a file, as Markdown or as one HTML page.

`snapshot` copies a thread as `entries`, `secrets` takes the credentials out of that copy, and `cards` says what each
tool call shows. `markdown` and `page` draw the result, and `files` chooses the file and writes it.
"""
