#!/usr/bin/env python3
"""usage: bench/index_add.py RESULTS.json

Times PyTorch's deterministic index_add_, and prints it beside the results of
`bench --json RESULTS.json 19` on the same GPU. Needs PyTorch.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import torch

WORK = "19. `reduceByIndex` of 2^26 floats into "
BINS = {"1 bin": 1, "4,096 bins": 4096, "2^20 bins": 2**20, "2^26 bins": 2**26}
TERMS = 2**26
ROUNDS = 11
FASTER_BY = 8


def microseconds(sums: torch.Tensor, index: torch.Tensor, terms: torch.Tensor) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    sums.zero_().index_add_(0, index, terms)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6


def time_pytorch(bins: int) -> float:
    sums = torch.zeros(bins, device="cuda")
    index = torch.randint(bins, (TERMS,), device="cuda")
    terms = torch.rand(TERMS, device="cuda")
    microseconds(sums, index[: 2**16], terms[: 2**16])  # loads the kernels
    rounds = 1 if bins == 1 else ROUNDS  # one bin takes seconds
    median = statistics.median(microseconds(sums, index, terms) for _ in range(rounds))
    # With one bin, a float sum may stall at 2^24.
    if bins > 1 and abs(float(sums.double().sum() / terms.double().sum()) - 1) > 1e-4:
        sys.exit("index_add.py: wrong result")
    return median


def compare(ours: dict[str, float]) -> None:
    if any(WORK + name not in ours for name in BINS):
        sys.exit("index_add.py: the results have no part 19")
    torch.use_deterministic_algorithms(True)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Work | mirrored | Beside | Its figure | Ratio | Target |")
    print("|---|--:|---|--:|--:|---|")
    for name, bins in BINS.items():
        our_time, their_time = ours[WORK + name], time_pytorch(bins)
        ratio = our_time / their_time
        missed = "" if ratio <= 1 / FASTER_BY else ", **missed**"
        print(
            f"| {WORK}{name} | {our_time:.0f} µs | PyTorch, deterministic "
            f"| {their_time:.0f} µs | {ratio:.{5 if ratio < 0.001 else 3}f} "
            f"| ≤ 1/{FASTER_BY}{missed} |"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    compare({result["work"]: result["ours"] for result in run["results"]})
