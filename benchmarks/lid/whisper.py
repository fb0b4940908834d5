"""Whisper's own language detection, on a seeded sample of the test folds' clips. Needs torch and transformers."""

import json
import random
import time
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path

import numpy as np

import xlkaldi as xk
from benchmarks.lid.folds import TESTS, read_groups
from local.command import run
from xlkaldi.corpus import Utterance
from xlkaldi.runtime.files import atomic_file

MODEL, RATE = "openai/whisper-small", 16000
ANSWERS = "whisper.json"  # for each clip, the log probability of each of Whisper's languages


def sample(groups: dict[str, list[xk.Corpus]], each: int) -> list[tuple[str, Utterance]]:
    """The languages take turns, so a run that stops early is still balanced, and a larger sample holds a smaller."""
    drawn = []
    for language, corpora in groups.items():
        clips = [(language, clip) for group in TESTS for clip in corpora[group]]
        random.Random(language).shuffle(clips)
        drawn.append(clips[:each])
    return [clip for turn in zip_longest(*drawn) for clip in turn if clip]


def detector(weights: str) -> Callable[[np.ndarray], dict[str, float]]:
    """The decoder's first step after audio padded to 30 s, in bfloat16 on one thread."""
    import torch
    from transformers import GenerationConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

    torch.set_num_threads(1)
    model = WhisperForConditionalGeneration.from_pretrained(weights).to(torch.bfloat16).eval()
    extract, settings = WhisperFeatureExtractor.from_pretrained(weights), GenerationConfig.from_pretrained(MODEL)
    languages = [token.strip("<|>") for token in settings.lang_to_id]
    # The last product is in float32, since bfloat16 would round near logits to a tie.
    embeddings = model.proj_out.weight[list(settings.lang_to_id.values())].float()
    start = torch.tensor([[settings.decoder_start_token_id]])

    @torch.inference_mode()
    def detect(samples: np.ndarray) -> dict[str, float]:
        features = extract(samples, sampling_rate=RATE, return_tensors="pt").input_features.to(torch.bfloat16)
        state = model.model(features, decoder_input_ids=start).last_hidden_state[0, 0].float()
        return dict(zip(languages, (embeddings @ state).log_softmax(0).tolist(), strict=True))

    return detect


def read_answers(work: Path) -> dict[str, dict[str, float]]:
    return json.loads((work / ANSWERS).read_text()) if (work / ANSWERS).exists() else {}


def main(world: Path, work: Path, each: int = 7, cpu_minutes: float = 7, weights: str = MODEL) -> None:
    """Add the answers for EACH clips of every language in WORLD to those in WORK. WEIGHTS may be a copy's folder."""
    answers, detect = read_answers(work), detector(weights)
    for language, clip in sample(read_groups(world), each):
        if (name := f"{language}/{clip.id}") not in answers and time.process_time() < 60 * cpu_minutes:
            answers[name] = detect(clip.audio.read(RATE))
            with atomic_file(work / ANSWERS) as partial:
                partial.write_text(json.dumps(answers))
    print(f"{len(answers)} clips have answers, after {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    run(main)
