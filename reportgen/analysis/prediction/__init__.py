"""Performance models: an operator's time from its shape, and how far to trust that. All work on logs of seconds.
No fitted model is stored: each is fitted again from the cases, the same way every time."""
