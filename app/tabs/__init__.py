"""The demo's tabs, one module each."""
