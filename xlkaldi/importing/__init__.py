"""Making a source of a GMM model that Kaldi or the Montreal Forced Aligner trained."""
