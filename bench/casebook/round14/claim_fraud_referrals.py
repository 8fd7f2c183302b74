# mypy: ignore-errors
"""Reads the notes of the day's motor claims, and refers the suspicious ones to an investigator."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
BATCHES, CLAIMS, WORDS, VOCABULARY, WIDTH, THRESHOLD = 80, 128, 256, 30_000, 1024, 0.5
ON_GPU = {"device": "cuda", "dtype": torch.float16}
notes = torch.randint(VOCABULARY, (BATCHES, CLAIMS, WORDS)).pin_memory()
reader = nn.Sequential(
    nn.Embedding(VOCABULARY, WIDTH, **ON_GPU),
    nn.Linear(WIDTH, WIDTH, **ON_GPU),
    nn.GELU(),
    nn.Linear(WIDTH, WIDTH, **ON_GPU),
).eval()
verdict = nn.Linear(WIDTH, 1, **ON_GPU)


@torch.inference_mode()
def score(words):
    features = reader(words.to("cuda", non_blocking=True)).mean(1)
    return verdict(features).squeeze(1).float().sigmoid()


referrals = []
for batch in range(BATCHES):
    with casebook.step():
        risks = score(notes[batch])
        if fixed:
            rows = list(enumerate(risks.tolist(), batch * CLAIMS))
        else:
            rows = [(claim, risk.item()) for claim, risk in enumerate(risks, batch * CLAIMS)]  # the fault
        referrals += [{"claim": claim, "risk": risk} for claim, risk in rows if risk > THRESHOLD]
casebook.report(warm_up=5)
