"""Training and export for turnstate's models."""
