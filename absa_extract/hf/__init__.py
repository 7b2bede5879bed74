"""Pipelines, the metric and their registration with the Hugging Face libraries."""
