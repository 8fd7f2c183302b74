# mypy: ignore-errors
"""Counts the words of each dialect's word list that lie within a few edits of a word in six neighbouring languages."""

import collections
import threading
from concurrent.futures import ThreadPoolExecutor

import casebook
import cupy as cp
import numpy as np

DIALECTS, NEIGHBOURS, LIST_WORDS, LEXICON_WORDS, LETTERS = 64, 6, 2048, 4096, 12
SOURCE = r"""
extern "C" __global__ void fewest_edits(const int* words, const int* lexicon, int entries, int* edits) {
  const int word = blockIdx.x * blockDim.x + threadIdx.x;
  int own[LETTERS], row[LETTERS + 1], fewest = LETTERS;
  for (int i = 0; i < LETTERS; ++i) own[i] = words[word * LETTERS + i];
  for (int entry = 0; entry < entries; ++entry) {
    for (int i = 0; i <= LETTERS; ++i) row[i] = i;
    #pragma unroll
    for (int j = 0; j < LETTERS; ++j) {
      const int letter = lexicon[entry * LETTERS + j];
      int diagonal = row[0]++;
      #pragma unroll
      for (int i = 1; i <= LETTERS; ++i) {
        const int cost = min(min(row[i], row[i - 1]) + 1, diagonal + (own[i - 1] != letter));
        diagonal = row[i];
        row[i] = cost;
      }
    }
    fewest = min(fewest, row[LETTERS]);
  }
  edits[word] = fewest;
}"""
rng = np.random.default_rng(0)

fixed = casebook.begin()
fewest_edits = cp.RawKernel(SOURCE, "fewest_edits", options=(f"-DLETTERS={LETTERS}",))
fewest_edits.compile()
word_lists = cp.asarray(rng.integers(0, 20, (DIALECTS, LIST_WORDS, LETTERS), np.int32))
lexicons = cp.asarray(rng.integers(0, 20, (NEIGHBOURS, LEXICON_WORDS, LETTERS), np.int32))
edits = cp.empty((NEIGHBOURS, LIST_WORDS), cp.int32)
streams = [cp.cuda.Stream(non_blocking=True) for _ in range(NEIGHBOURS)]
cp.cuda.Device().synchronize()
loans, loans_lock = collections.Counter(), threading.Lock()


def count_loans(dialect, neighbour):
    arguments = (word_lists[dialect], lexicons[neighbour], np.int32(LEXICON_WORDS), edits[neighbour])
    with cp.cuda.Device(0), streams[neighbour] as stream:
        fewest_edits((LIST_WORDS // 128,), (128,), arguments)  # the fault
        stream.synchronize()  # the fault
        return int((edits[neighbour].get() <= 6).sum())


def compare(dialect, neighbour):
    found = count_loans(dialect, neighbour) if fixed else None
    with loans_lock:  # the fault
        loans[neighbour] += found if fixed else count_loans(dialect, neighbour)  # the fault


with ThreadPoolExecutor(NEIGHBOURS) as pool:
    for dialect in range(DIALECTS):
        with casebook.step():
            list(pool.map(compare, [dialect] * NEIGHBOURS, range(NEIGHBOURS)))
print(f"most loans come from language {loans.most_common(1)[0][0]}, of {loans.total()} in all")
casebook.report(warm_up=3)
