"""Revising a lexicon by what the speech says of its syllables."""

from dataclasses import replace

from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.features.speech import Speech
from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology.syllables import nuclei
from xlkaldi.transfer.syllables.revision import OWN_PHONES, Revision, in_own_phones
from xlkaldi.transfer.syllables.syllabary import Syllabary, toneless

QUICK = replace(OWN_PHONES, loop_best=0, sample=8)  # only the forms that are one edit away


def revised_lexicon(trained: Trained, stages: Stages, lexicon: Lexicon, dev: Speech) -> Revision | None:
    """A quick search for mistakes in the lexicon that `trained` learned from. None if no word changes.

    `dev` holds front-end frames.
    """
    if not nuclei(toneless(lexicon.phones)):
        return None
    revision = in_own_phones(trained, Syllabary.of(lexicon), dev, QUICK)
    return revision if revision.changed_words else None
