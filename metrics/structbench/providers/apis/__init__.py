"""One file for each API. Each translates a request from the form of chat completions, and sends it."""
