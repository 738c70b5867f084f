"""Neutral words in place of a text's paths, people, machines, secrets and names."""
