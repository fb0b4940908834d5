"""Units and their ids, HMM topologies and the lexicon FST."""
