# mypy: ignore-errors
"""Checks new fabric prints against a register of protected motifs, for two design studios at once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import casebook
import torch
from torch.nn.functional import normalize

casebook.begin()
MOTIFS, PATCHES, WIDTH, MATCHES = 1 << 20, 384, 768, 10
STUDIOS, REQUESTS, PERIOD_S = 2, 80, 0.03
register = normalize(torch.randn(MOTIFS, WIDTH, device="cuda", dtype=torch.half))
prints = torch.randn(8, PATCHES, WIDTH).half().pin_memory()
torch.cuda.synchronize()
ready = threading.Barrier(STUDIOS)


def closest(patches):
    similarity = normalize(patches.cuda(non_blocking=True)) @ register.T
    return similarity.topk(MATCHES).indices.cpu()


def serve(studio):
    answers = []
    with torch.cuda.stream(torch.cuda.Stream()), torch.inference_mode():
        for patches in prints[:3]:
            closest(patches)
        ready.wait(timeout=40)
        opened = time.monotonic() + studio * PERIOD_S / STUDIOS
        for request in range(REQUESTS):
            casebook.sleep_until(opened + request * PERIOD_S)
            with casebook.step():
                answers.append(closest(prints[(request + studio) % len(prints)]))
    return answers


with ThreadPoolExecutor(STUDIOS) as pool:
    served = list(pool.map(serve, range(STUDIOS)))
casebook.report(warm_up=4)
