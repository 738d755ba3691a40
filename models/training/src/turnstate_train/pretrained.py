"""Finds public checkpoints."""

from pathlib import Path

from huggingface_hub import snapshot_download


def download(name: str) -> Path:
    """A checkpoint folder, given its path or its name on Hugging Face."""
    if Path(name).is_dir():
        return Path(name)
    return Path(snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
