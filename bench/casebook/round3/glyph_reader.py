# mypy: ignore-errors
"""Reads scanned pages: a segmenter has cut out each page's glyphs, and a network names them."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
PAGES, GLYPHS, PIXELS = 70, 300, 24 * 24
scans = torch.rand(8, GLYPHS, PIXELS).pin_memory()
pages = [list(scan) for scan in scans]
with torch.device("cuda"):
    hidden = [layer for _ in range(3) for layer in (nn.Linear(4096, 4096), nn.ReLU())]
    network = nn.Sequential(nn.Linear(PIXELS, 4096), nn.ReLU(), *hidden, nn.Linear(4096, 96))
    batch = torch.empty(GLYPHS, PIXELS)
slots = list(batch)
staging = torch.empty(GLYPHS, PIXELS, pin_memory=True)
torch.set_num_threads(1)

text = []
for page in range(PAGES):
    glyphs = pages[page % len(pages)]
    with casebook.step(), torch.inference_mode():
        if fixed:
            batch.copy_(torch.stack(glyphs, out=staging), non_blocking=True)
        else:
            for slot, glyph in zip(slots, glyphs, strict=True):
                slot.copy_(glyph, non_blocking=True)  # the fault
        text.append(bytes(32 + code for code in network(batch).argmax(1).tolist()))
casebook.report(warm_up=3)
