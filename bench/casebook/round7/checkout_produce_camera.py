# mypy: ignore-errors
"""Names the loose fruit on the scales of three self-checkout lanes, whose threads share one recognition worker."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import casebook
import torch
from torch import nn

casebook.begin()
LANES, ITEMS, VIEWS, SIDE, PATCH, WIDTH, KINDS = 3, 30, 8, 512, 16, 2048, 320
with torch.device("cuda"):
    embed = nn.Linear(3 * PATCH * PATCH, WIDTH).half()
    blocks = [
        nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)).half()
        for _ in range(7)
    ]
    classify = nn.Linear(WIDTH, KINDS).half()
cameras = torch.randint(0, 256, (LANES, VIEWS, SIDE, SIDE, 3), dtype=torch.uint8).pin_memory()
receipts = [[] for _ in range(LANES)]


def recognise(lane):
    with casebook.step(), torch.inference_mode(), torch.cuda.nvtx.range("recognise"):
        pixels = cameras[lane].to("cuda", non_blocking=True).half() / 255
        patches = pixels.view(VIEWS, SIDE // PATCH, PATCH, SIDE // PATCH, 3 * PATCH).transpose(2, 3)
        features = embed(patches.reshape(-1, 3 * PATCH * PATCH))
        for block in blocks:
            features = features + block(features)
        return classify(features.mean(0, keepdim=True)).argmax().item()


def shop(lane):
    hands = random.Random(lane)
    for _ in range(ITEMS):
        time.sleep(hands.uniform(0.015, 0.06))
        receipts[lane].append(worker.submit(recognise, lane).result())


with ThreadPoolExecutor(max_workers=1) as worker:
    list(worker.map(recognise, range(LANES)))
    shoppers = [threading.Thread(target=shop, args=(lane,)) for lane in range(LANES)]
    for shopper in shoppers:
        shopper.start()
    for shopper in shoppers:
        shopper.join()
print(f"{sum(map(len, receipts))} items weighed")
casebook.report(warm_up=LANES)
