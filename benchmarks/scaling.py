"""How one chain of the gibbs engine grows in time and memory with the number of answers.

python benchmarks/scaling.py
"""

import time
import tracemalloc

import numpy as np

import dare_teach as dt
from dare_teach.engines.gibbs.chain import Chain
from dare_teach.engines.gibbs.data import make_data
from dare_teach.engines.starts import starting_values
from dare_teach.fitting import make_problem


def measure(people: int, items: int) -> tuple[float, float]:
    """Milliseconds a sweep, and the most megabytes allocated."""
    responses, model = dt.simulate(people=people, items=items).responses, dt.Model(lures=True)
    tracemalloc.start()  # the process's own peak would hide whatever fits in memory freed earlier
    problem = make_problem(responses)
    start = starting_values(problem, model, np.random.default_rng(0))
    chain = Chain(problem, make_data(problem, model), start, 0, lambda _: None)
    chain.run(8, rate=0.8)
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    sweeps = max(16, 10_000_000 // len(problem.answer))
    began = time.perf_counter()
    chain.run(sweeps)
    return 1000 * (time.perf_counter() - began) / sweeps, megabytes


if __name__ == "__main__":
    measure(100, 100)  # loads the compiled code
    print("| people × items | ms a sweep | MB |\n|---|--:|--:|")
    sizes = [1_000, 10_000, 100_000]
    for people, items in [(n, 30) for n in sizes] + [(30, n) for n in sizes]:
        milliseconds, megabytes = measure(people, items)
        print(f"| {people:,} × {items:,} | {milliseconds:.1f} | {megabytes:.1f} |", flush=True)
