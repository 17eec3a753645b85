"""The `covfuse` command."""
