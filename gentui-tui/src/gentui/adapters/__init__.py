"""Clients that come in packages of their own. Importing one of these modules does not import its package."""
