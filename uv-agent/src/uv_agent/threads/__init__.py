"""Stored threads, and their views: model input, AG-UI events and digests."""
