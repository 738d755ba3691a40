"""SOLOIST: GPT-2 as a tracker, by value prompts or by writing the state."""
