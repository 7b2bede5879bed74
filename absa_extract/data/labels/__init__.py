"""Users' own labels: one module per format, and the checks that all of them go through."""
