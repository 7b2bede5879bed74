"""The PyTorch models, each with its configuration and processing."""
