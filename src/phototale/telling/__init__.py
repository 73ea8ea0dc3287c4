"""From vectors to a finished story."""
