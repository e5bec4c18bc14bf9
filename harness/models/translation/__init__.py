"""Translators as the runner uses them."""
