"""AGF (Wang et al., 2021): aspect, sentiment and multiple opinions triplets in two stages."""
