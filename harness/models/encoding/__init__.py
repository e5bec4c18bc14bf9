"""An encoder's towers, and their vectors."""
