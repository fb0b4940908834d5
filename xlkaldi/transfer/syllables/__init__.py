"""Maximum-likelihood pronunciations of syllables: the thesis's chapter 6."""
