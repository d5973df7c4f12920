from statistics import median, quantiles
from typing import NamedTuple

from bench.load import Timing
from bench.options import SUBJECTS


class Target(NamedTuple):
    """A bound on one subject's calls a second, divided by another's."""

    label: str
    subject: str
    against: str
    bound: float
    at_most: bool = False


TARGETS = [
    Target("MCP read, times django-mcp-server", "mcp", "django-mcp-server", 5),
    Target("MCP read, times FastMCP", "mcp", "fastmcp", 0.7),
    Target("REST read, cost in MCP reads", "mcp", "rest", 3, at_most=True),
    Target("Held send, cost in MCP reads", "mcp", "held", 10, at_most=True),
    Target("Send alone, cost in MCP reads", "mcp", "alone", 10, at_most=True),
]


def show(turns: dict[str, list[Timing]]) -> None:
    print(f"\n{'':36}{'calls/s':>9}{'by round':>16}{'median ms':>11}{'p99 ms':>9}{'calls':>9}")
    rates = {name: [turn.rate for turn in timings] for name, timings in turns.items()}
    for name, timings in turns.items():
        latencies = [1000 * latency for turn in timings for latency in turn.latencies]
        p99 = quantiles(latencies, n=100, method="inclusive")[-1]
        print(f"{SUBJECTS[name]:36}{_spread(rates[name], 0)}{median(latencies):11.1f}{p99:9.1f}{len(latencies):9}")
    print()
    for target in TARGETS:
        if target.subject in rates and target.against in rates:
            ratios = [one / other for one, other in zip(rates[target.subject], rates[target.against], strict=True)]
            met = median(ratios) <= target.bound if target.at_most else median(ratios) >= target.bound
            wanted = f"{'at most' if target.at_most else 'at least'} {target.bound}"
            print(f"{target.label:36}{_spread(ratios, 2)}   {wanted:14}{'met' if met else 'MISSED'}")


def _spread(values: list[float], digits: int) -> str:
    extremes = f"{min(values):.{digits}f} to {max(values):.{digits}f}"
    return f"{median(values):9.{digits}f}{extremes:>16}"
