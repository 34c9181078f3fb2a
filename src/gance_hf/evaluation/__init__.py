"""Scores of predicted records against gold ones. Nothing here knows of tensors."""
