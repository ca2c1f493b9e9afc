"""The papers' experiments and their reproduction."""
