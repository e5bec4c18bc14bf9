"""A translator, an encoder, a chat model or a checkpoint, as work for the store."""
