# mypy: ignore-errors
"""Maps the likelihood of tumour over a scanned biopsy slide, a strip of tiles at a time."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
TILES, PATCHES, PIXELS, WIDTH, BUFFERED, STRIPS = 384, 256, 16 * 16 * 3, 1024, 3, 400
torch.set_grad_enabled(False)
scanner = [torch.randint(0, 256, (TILES, PATCHES, PIXELS), dtype=torch.uint8).pin_memory() for _ in range(BUFFERED)]
with torch.device("cuda"):
    hidden = [layer for _ in range(2) for layer in (nn.Linear(WIDTH, WIDTH), nn.ReLU(inplace=True))]
    encoder = nn.Sequential(nn.Linear(PIXELS, WIDTH), nn.ReLU(inplace=True), *hidden).half()
    encoder[0].weight /= 255
    grader = nn.Linear(WIDTH, 1).half()
    heat_map = torch.zeros(STRIPS, TILES, 1, dtype=torch.half)
torch.cuda.synchronize()


class Slot:
    """Holds a strip on the GPU from its upload until it has been graded."""

    def __init__(self):
        self.pixels = torch.empty_like(scanner[0], device="cuda")
        self.filled, self.graded = torch.cuda.Event(), torch.cuda.Event()

    def fill(self, strip, stream):
        self.graded.synchronize()
        with torch.cuda.stream(stream):
            self.pixels.copy_(scanner[strip % BUFFERED], non_blocking=True)  # the fault
            self.filled.record()

    def grade(self, strip):
        self.filled.wait()
        torch.sigmoid(grader(encoder(self.pixels.half()).mean(1)), out=heat_map[strip])
        self.graded.record()


uploads = torch.cuda.Stream() if fixed else torch.cuda.current_stream()  # the fault
slots = [Slot() for _ in range(3)]
slots[0].fill(0, uploads)
for strip in casebook.run_ahead(STRIPS, warm_up=8, wait=torch.cuda.synchronize):
    slots[(strip + 1) % len(slots)].fill(strip + 1, uploads)
    slots[strip % len(slots)].grade(strip)
