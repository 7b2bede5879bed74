"""The scorer, the figures that each task reports, and the error analysis. Nothing here imports torch."""
