"""Corpora, label repair and augmentation."""
