# mypy: ignore-errors
"""Names the chord that each room of an online rehearsal service is playing, 40 times a second."""

import time

import casebook
import torch
from torch import nn

ROOMS, WINDOW, HOP, FRAMES, FRESH, WIDTH, CHORDS = 96, 2048, 256, 96, 1200, 3072, 170
TICKS, PERIOD, BINS = 64, 0.025, WINDOW // 2

torch.manual_seed(0)
frame_model = nn.Sequential(nn.Linear(BINS, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU())
chord_model = nn.Linear(WIDTH, CHORDS)
microphones = 0.1 * torch.randn(TICKS, ROOMS, FRESH)

casebook.begin()
frame_model.cuda().eval()
chord_model.cuda().eval()
microphones = microphones.pin_memory()
taper = torch.hann_window(WINDOW, device="cuda")
shown = torch.empty(ROOMS, dtype=torch.int64, pin_memory=True)


@torch.no_grad()
def listen(heard, fresh):
    """The level is normalised over all that a room keeps, so every frame is scored again."""
    heard = torch.cat([heard[:, FRESH:], fresh.to("cuda", non_blocking=True)], dim=1)
    spectrum = torch.fft.rfft(heard.unfold(1, WINDOW, HOP) * taper)[..., 1:].abs().log1p()
    features = frame_model(spectrum - spectrum.mean(dim=1, keepdim=True))
    shown.copy_(chord_model(features.mean(dim=1)).argmax(dim=1), non_blocking=True)
    torch.cuda.synchronize()
    return heard


heard = listen(torch.zeros(ROOMS, WINDOW + (FRAMES - 1) * HOP, device="cuda"), microphones[0])
start, seen = time.monotonic(), set()
for tick, fresh in enumerate(microphones):
    casebook.sleep_until(start + tick * PERIOD)
    with casebook.step():
        heard = listen(heard, fresh)
        seen.update(shown.tolist())
print(f"{len(seen)} different chords were shown")
casebook.report(warm_up=3)
