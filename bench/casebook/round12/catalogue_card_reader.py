# mypy: ignore-errors
"""Transcribes the shelf marks on a library's handwritten catalogue cards, one drawer of cards at a time."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
torch.set_grad_enabled(False)
DRAWERS, CARDS, COLUMNS, WIDTH, ALPHABET, LETTERS = 44, 32, 64, 256, 96, 24
scans = torch.rand(DRAWERS, CARDS, 48, COLUMNS, device="cuda")
encoder = nn.Sequential(nn.Conv1d(48, WIDTH, 5, padding=2), nn.ReLU(), nn.Conv1d(WIDTH, WIDTH, 3, padding=1)).cuda()
embedding = nn.Embedding(ALPHABET, WIDTH).cuda()
cell = nn.GRUCell(2 * WIDTH, WIDTH).cuda()
head = nn.Linear(WIDTH, ALPHABET).cuda()
drawer = scans[0].clone()


def transcribe():
    strokes = encoder(drawer)
    state = strokes.mean(2)
    letters = [torch.zeros(CARDS, dtype=torch.long, device="cuda")]
    for _ in range(LETTERS):
        attention = torch.bmm(state[:, None], strokes).softmax(2)  # the fault
        glimpse = (strokes * attention).sum(2)  # the fault
        state = cell(torch.cat([embedding(letters[-1]), glimpse], 1), state)  # the fault
        letters.append(head(state).argmax(1))  # the fault
    return torch.stack(letters[1:], 1)


if fixed:
    # Libraries must have made their handles and workspaces before a capture.
    capture_stream = torch.cuda.Stream()
    capture_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(capture_stream):
        transcribe()
        transcribe()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=capture_stream):
        marks = transcribe()

catalogue = []
for scan in scans:
    with casebook.step():
        drawer.copy_(scan)
        if fixed:
            graph.replay()
        else:
            marks = transcribe()
        catalogue.append(marks.cpu())
casebook.report(warm_up=4)
