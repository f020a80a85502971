"""Schemas in the form that each provider takes. Replies are still scored against the row's own."""
