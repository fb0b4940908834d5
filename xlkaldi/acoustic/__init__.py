"""Trees, alignment, GMM training, LDA and fMLLR."""
