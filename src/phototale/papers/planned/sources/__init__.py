"""The sources of side inputs that a recipe can name."""
