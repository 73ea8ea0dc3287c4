"""The editing page and the human studies."""
