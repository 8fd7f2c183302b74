# mypy: ignore-errors
"""Marks the words that a copy editor should query in each chapter, while a second thread writes up the last one."""

import random
from concurrent.futures import ThreadPoolExecutor

import casebook
import torch
from torch import nn

casebook.begin()
WORDS, VOCABULARY, WIDTH, HEADS, MARKS, CHAPTERS = 512, 32000, 1024, 16, 16, 90
PAGE_COUNTS = (32, 48, 64)
torch.set_grad_enabled(False)
torch.set_num_threads(1)


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.think = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, text):
        query, key, value = self.project(text).view(len(text), WORDS, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        context = nn.functional.scaled_dot_product_attention(query, key, value)
        text = text + self.merge(context.transpose(1, 2).flatten(2))
        return text + self.think(text)


with torch.device("cuda"):
    editor = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), *(Layer() for _ in range(8)), nn.Linear(WIDTH, MARKS))
editor.half()
manuscript = torch.randint(VOCABULARY, (400, WORDS)).pin_memory()


def mark(first_page, pages):
    words = manuscript[first_page : first_page + pages].to("cuda", non_blocking=True)
    return editor(words).argmax(-1).to(torch.uint8).cpu()


def write_up(marks):
    return [f"page {page}: {count} queries" for page, count in enumerate((marks == 1).sum(1).tolist())]


for pages in reversed(PAGE_COUNTS):
    mark(0, pages)
author, letters = random.Random(4), []
with ThreadPoolExecutor(max_workers=1) as desk:
    for pages in author.choices(PAGE_COUNTS, k=CHAPTERS):
        with casebook.step():
            letters.append(desk.submit(write_up, mark(author.randrange(300), pages)))
print(f"{sum(len(letter.result()) for letter in letters)} pages marked")
casebook.report(warm_up=3)
