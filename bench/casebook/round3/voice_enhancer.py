# mypy: ignore-errors
"""Cleans up voice messages of several lengths, which a client announces over a socket."""

import random
import socket
import threading
import time

import casebook
import torch
from torch import nn

casebook.begin()
FEATURES, WIDTH, FRAMES_A_UNIT, MOST_UNITS = 80, 4096, 4096, 4
with torch.device("cuda"):
    hidden = [layer for _ in range(10) for layer in (nn.Linear(WIDTH, WIDTH), nn.ReLU(inplace=True))]
    network = nn.Sequential(nn.Linear(FEATURES, WIDTH), *hidden, nn.Linear(WIDTH, FEATURES)).half()
noisy = torch.randn(MOST_UNITS * FRAMES_A_UNIT, FEATURES).half().pin_memory()
cleaned = torch.empty_like(noisy, pin_memory=True)
server, client = socket.socketpair()


def enhance(units):
    frames = units * FRAMES_A_UNIT
    with casebook.step(), torch.inference_mode():
        cleaned[:frames].copy_(network(noisy[:frames].to("cuda", non_blocking=True)), non_blocking=True)
        torch.cuda.synchronize()


def callers():
    habits = random.Random(5)
    with client:
        for _ in range(40):
            time.sleep(habits.uniform(0.002, 0.016))
            client.sendall(bytes([habits.randint(2, MOST_UNITS)]))
            client.recv(1)


for units in (4, 3, 2):
    enhance(units)
threading.Thread(target=callers).start()
while message := server.recv(1):
    enhance(message[0])
    server.sendall(b"k")
casebook.report(warm_up=3)
