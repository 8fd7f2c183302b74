# mypy: ignore-errors
"""Finds near-duplicate photographs in two phases: it embeds every batch, then compares all embeddings."""

import casebook
import torch
from torch import nn

casebook.begin()
BATCHES, BATCH, PIXELS, WIDTH, EMBEDDING = 40, 4096, 3072, 8192, 512
thumbnails = torch.randint(256, (2, BATCH, PIXELS), dtype=torch.uint8).pin_memory()
with torch.device("cuda"):
    shared = [nn.Linear(WIDTH, WIDTH), nn.GELU()]
    encoder = nn.Sequential(nn.Linear(PIXELS, WIDTH), *shared * 6, nn.Linear(WIDTH, EMBEDDING)).half()
    embeddings = torch.empty(BATCHES, BATCH, EMBEDDING, dtype=torch.float16)
    matches = torch.empty(BATCHES, BATCH, dtype=torch.int32)
uploads = torch.cuda.Stream()


def embed(index):
    with torch.cuda.stream(uploads):
        batch = thumbnails[index % 2].to("cuda", non_blocking=True)
    torch.cuda.current_stream().wait_stream(uploads)
    batch.record_stream(torch.cuda.current_stream())
    embeddings[index] = nn.functional.normalize(encoder(batch.half() / 255))


def compare(index):
    for half in (slice(BATCH // 2), slice(BATCH // 2, None)):
        similarity = embeddings[index, half] @ embeddings.view(-1, EMBEDDING).T
        similarity.diagonal(index * BATCH + (half.start or 0)).zero_()
        matches[index, half] = similarity.argmax(1)


with torch.inference_mode():
    for step in casebook.run_ahead(2 * BATCHES, warm_up=2, wait=torch.cuda.synchronize):
        with torch.cuda.nvtx.range("embed" if step < BATCHES else "compare"):
            (embed if step < BATCHES else compare)(step % BATCHES)
