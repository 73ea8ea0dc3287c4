"""The describer and the writer that ask an OpenAI-compatible server of the user's choice."""
