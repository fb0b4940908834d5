"""The thesis's chapter 9: EERs in percent at 3, 10 and 30 seconds, on 12 languages of CallFriend, by table."""

EERS = {
    "gmm-ubm": {"9.5": (23.8, 18.6, 15.5), "9.10": (21.0, 13.7, 8.7)},
    "event-gmm": {"9.5": (23.8, 18.6, 15.6)},
    "event-hmm": {"9.6": (22.5, 16.7, 13.8), "9.10": (20.6, 12.6, 8.0)},
    "event-hmm-6": {"9.6": (21.5, 15.4, 12.3)},
    "event-unigram": {"9.7": (37.4, 31.0, 26.1)},
    "event-unigram-20": {"9.7": (27.2, 17.2, 10.5), "9.10": (26.2, 16.4, 9.4)},
    "pprlm": {"9.7": (19.0, 10.7, 6.4), "9.10": (19.2, 10.3, 4.9)},
    "prosody-ngram": {"9.9": (35.5, 29.4, 26.2)},
    "prosody-hmm": {"9.9": (33.5, 29.6, 27.8), "9.10": (30.3, 24.2, 19.3)},
    "event-gmm-top8": {"9.5": (26.2, 21.0, 17.0)},
    "event-gmm-top16": {"9.5": (25.3, 19.6, 16.3)},
    "event-gmm-top32": {"9.5": (24.3, 18.8, 15.7)},
    "event-hmm-top8": {"9.6": (24.8, 18.3, 14.8)},
    "event-hmm-top16": {"9.6": (23.5, 17.6, 14.5)},
    "event-hmm-top32": {"9.6": (22.5, 16.8, 13.9)},
    "gmm-ubm + pprlm": {"9.11": (17.7, 9.0, 3.9)},
    "event-hmm + prosody-hmm": {"9.11": (20.0, 11.6, 6.8)},
    "the thesis's fusion": {"9.11": (16.5, 7.4, 2.2)},
}
FUSIONS = {
    "gmm-ubm + pprlm": ("gmm-ubm", "pprlm"),
    "event-hmm + prosody-hmm": ("event-hmm", "prosody-hmm"),
    "the thesis's fusion": ("event-hmm-6", "prosody-hmm", "event-unigram-20", "pprlm"),
}
CAVEAT = (
    "The corpora differ: the thesis tested on 12 languages of telephone conversation, with hours of training speech "
    "for each. Its Tables 9.10 and 9.11 are after an MLP, and the others are of raw scores. Our joined clips mix "
    "speakers, which probably makes them easier than as long a clip of one voice."
)
