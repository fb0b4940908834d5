"""Units, the lexicon FST, trees and alignment: all that is the same whatever scores the frames."""
