"""The one beam search, and its rules."""
