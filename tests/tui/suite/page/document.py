"""Reads a page without a browser."""

import json
from html.parser import HTMLParser

import pytest


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.bodies = {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem:
            tag, attributes = self.tags[-1]
            self.bodies[attributes.get("id", tag)] = data


def content_of(html):
    """Unpack the page's content, as its script does."""
    values = []
    for entry in json.loads(Document(html).bodies["content"], parse_constant=pytest.fail):
        if isinstance(entry, list):
            entry = [values[position] for position in entry]
        elif isinstance(entry, dict):
            entry = {key: values[position] for key, position in entry.items()}
        values.append(entry)
    return values[-1]
