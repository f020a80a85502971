"""Where replies come from: the providers' APIs, local models and Python functions."""
