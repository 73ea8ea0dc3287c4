"""Find, decode, order and choose photos."""
