"""Times the fusion MLP's WOA fit against mealpy, on one problem with one budget.

mealpy pins an old NumPy, so it runs in its own environment:

    python -m venv /tmp/mealpy && /tmp/mealpy/bin/pip install mealpy==3.0.3
    python -m benchmarks.woa_speed /tmp/mealpy/bin/python
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from train.recipes.fusion_fit import ITERATIONS, WHALES, FusionProblem, fit_by_woa


def make_problem(rows: int, inputs: int, hidden: int) -> FusionProblem:
    rng = np.random.default_rng(0)
    is_covid = rng.random(rows) < 0.5
    features = rng.normal(size=(rows, inputs)) + 1.2 * (is_covid[:, None] - 0.5)
    shares = torch.full([rows], 1 / rows)
    return FusionProblem(
        torch.from_numpy(features).float(), torch.from_numpy(is_covid), shares, hidden, rising=True
    )


def run_mealpy(python: Path, problem: FusionProblem, iterations: int) -> tuple[float, float]:
    """Seconds and the best cost."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problem.npz")
        np.savez(
            path,
            inputs=problem.inputs,
            is_covid=problem.is_covid,
            shares=problem.shares,
            hidden=problem.hidden,
            bounds=problem.bounds,
            whales=WHALES,
            decay=problem.decay,
            iterations=iterations,
        )
        script = Path(__file__).with_name("woa_mealpy.py")
        result = json.loads(subprocess.check_output([python, script, path]))
    if not np.isclose(problem.loss(torch.tensor([result["best"]])).item(), result["cost"], 1e-3):
        raise SystemExit("mealpy's fitness no longer matches FusionProblem.loss.")
    return result["seconds"], result["cost"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mealpy_python", type=Path)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--inputs", type=int, default=10)
    parser.add_argument("--hidden", type=int, default=3)
    parser.add_argument("--iterations", type=int, default=ITERATIONS)
    args = parser.parse_args()

    problem = make_problem(args.rows, args.inputs, args.hidden)
    started = time.perf_counter()
    cost = fit_by_woa(problem, 0, args.iterations).fitness
    seconds = time.perf_counter() - started
    their_seconds, their_cost = run_mealpy(args.mealpy_python, problem, args.iterations)
    print(
        f"{args.rows} rows, {len(problem.bounds[0])} weights, {WHALES} whales, "
        f"{args.iterations} iterations, {torch.get_num_threads()} threads\n"
        f"covfuse  {seconds:7.2f} s, best cost {cost:.4f}\n"
        f"mealpy   {their_seconds:7.2f} s, best cost {their_cost:.4f}\n"
        f"{their_seconds / seconds:.1f} times as fast"
    )


if __name__ == "__main__":
    main()
