# mypy: ignore-errors
"""Tells a museum's visitors which exhibit their phones are pointed at. Photos arrive in batches."""

import time

import casebook
import torch
from torch import nn

casebook.begin()
BATCHES, PERIOD_S, PHOTOS, PATCHES, PATCH_BYTES, WIDTH, EXHIBITS = 100, 0.025, 32, 576, 768, 1024, 20_000
ON_GPU = {"device": "cuda", "dtype": torch.float16}
inbox = torch.randint(256, (4, PHOTOS, PATCHES, PATCH_BYTES), dtype=torch.uint8).pin_memory()
embed = nn.Linear(PATCH_BYTES, WIDTH, **ON_GPU)
positions = 0.02 * torch.randn(PATCHES, WIDTH, **ON_GPU)
layers = [nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, batch_first=True, **ON_GPU) for _ in range(8)]
encoder = nn.Sequential(*layers).eval()
collection = nn.functional.normalize(torch.randn(EXHIBITS, WIDTH, **ON_GPU), dim=1)


@torch.inference_mode()
def recognise(photos):
    patches = photos.to("cuda", non_blocking=True).half() / 255
    features = encoder(embed(patches) + positions).mean(1)
    return (features @ collection.T).argmax(1).tolist()


for photos in inbox:
    recognise(photos)

answers = []
opening = time.monotonic()
for batch in range(BATCHES):
    casebook.sleep_until(opening + batch * PERIOD_S)
    with casebook.step(), torch.cuda.nvtx.range("recognise"):
        answers.extend(recognise(inbox[batch % len(inbox)]))
casebook.report(warm_up=3)
