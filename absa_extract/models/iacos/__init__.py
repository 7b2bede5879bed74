"""iACOS (Xu et al., 2024): quadruples with implicit aspects and opinions."""
