"""Receives the spans of a backend over OTLP/HTTP, and reports each to the run that it belongs to."""
