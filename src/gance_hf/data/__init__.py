"""Records, the files that hold them, and the way their text is cut. Nothing here knows of tensors."""
