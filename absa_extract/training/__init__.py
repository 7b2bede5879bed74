"""The Trainer and the recipes that drive it."""
