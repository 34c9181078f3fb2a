"""Small modules and tensor helpers that encoders and decoders are built from."""
