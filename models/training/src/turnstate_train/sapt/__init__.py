"""Skeleton-Assisted Prompt Transfer (Xie et al.): soft prompts for a frozen BART."""
