# mypy: ignore-errors
"""Turns a book's sentences into spectrograms: each phoneme is stretched to its predicted length, then decoded."""

import casebook
import torch
from torch import nn
from torch.cuda import nvtx

fixed = casebook.begin()
torch.set_grad_enabled(False)
PAGES, SENTENCES, PHONEMES, LONGEST, WIDTH, BANDS = 60, 32, 96, 8, 512, 80
FRAMES = PHONEMES * LONGEST
encoder = nn.Sequential(nn.Embedding(70, WIDTH), nn.Linear(WIDTH, WIDTH), nn.Tanh()).to("cuda", torch.half)
timing = nn.Linear(WIDTH, 1).to("cuda", torch.half)
decoder = nn.Sequential(nn.Linear(WIDTH, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, BANDS))
decoder.to("cuda", torch.half)
book = torch.randint(70, (PAGES, SENTENCES, PHONEMES), device="cuda")
positions = torch.arange(FRAMES, device="cuda").repeat(SENTENCES, 1)
spectrograms = torch.empty(SENTENCES, FRAMES, BANDS, dtype=torch.half, pin_memory=True)


def stretch(phonemes, durations):
    if fixed:
        spoken = torch.searchsorted(durations.cumsum(1), positions, right=True)
        with_silence = nn.functional.pad(phonemes, (0, 0, 0, 1))
        return with_silence.gather(1, spoken.unsqueeze(2).expand(-1, -1, WIDTH))
    frames = phonemes.new_zeros(SENTENCES, FRAMES, WIDTH)
    for row in range(SENTENCES):  # the fault
        sentence = phonemes[row].repeat_interleave(durations[row], dim=0)  # the fault
        frames[row, : len(sentence)] = sentence  # the fault
    return frames


for page in book:
    with casebook.step():
        with nvtx.range("encode"):
            phonemes = encoder(page)
            durations = (timing(phonemes).squeeze(2).sigmoid() * LONGEST).long().clamp(1, LONGEST)
        with nvtx.range("stretch"):
            frames = stretch(phonemes, durations)  # the fault
        with nvtx.range("decode"):
            spectrograms.copy_(decoder(frames))
casebook.report(warm_up=5)
