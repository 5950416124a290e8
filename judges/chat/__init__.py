"""This package calls OpenAI-compatible servers: `client` sends a `request`, and reads the `reply`."""
