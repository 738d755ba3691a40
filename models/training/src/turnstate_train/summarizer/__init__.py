"""The BART summariser."""
