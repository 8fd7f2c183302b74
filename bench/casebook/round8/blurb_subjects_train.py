# mypy: ignore-errors
"""Learns a publisher's subject codes from the blurbs of its small backlist, over several short epochs."""

import casebook
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

TITLES, WORDS, VOCABULARY, SUBJECTS, WIDTH, BATCH, EPOCHS = 2048, 64, 8000, 120, 512, 256, 7
torch.set_num_threads(1)
torch.manual_seed(0)


class Backlist(Dataset):
    def __init__(self):
        self.blurbs = torch.randint(VOCABULARY, (TITLES, 2 * WORDS))
        self.subjects = (self.blurbs[:, WORDS] % SUBJECTS).tolist()

    def __len__(self):
        return TITLES

    def __getitem__(self, title):
        start = int(torch.randint(WORDS, ()))
        return self.blurbs[title, start : start + WORDS], self.subjects[title]


fixed = casebook.begin()
loader = DataLoader(
    Backlist(),
    batch_size=BATCH,
    shuffle=True,
    num_workers=4,
    pin_memory=True,
    multiprocessing_context="fork",
    persistent_workers=fixed,  # the fault
)
with torch.device("cuda"):
    reader = nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
    )
    shelver = nn.Linear(WIDTH, SUBJECTS)
optimizer = torch.optim.AdamW([*reader.parameters(), *shelver.parameters()], lr=1e-3, fused=True)

batches = (batch for _ in range(EPOCHS) for batch in loader)  # the fault
for _ in casebook.run_ahead(EPOCHS * len(loader), warm_up=len(loader), wait=torch.cuda.synchronize):
    blurbs, subjects = next(batches)  # the fault
    scores = shelver(reader(blurbs.to("cuda", non_blocking=True)).mean(1))
    loss = nn.functional.cross_entropy(scores, subjects.to("cuda", non_blocking=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
