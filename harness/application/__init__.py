"""One cell in an application: loaded once, and asked about single phrases."""
