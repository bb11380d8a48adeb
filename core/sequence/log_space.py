"""Forward-backward in logarithms: slow, but right however far one state falls behind another.

Rescaling a layer is enough for most models. In a left-to-right one, a state can drop out of a float's range
and still be the only way to explain what comes later.
"""

import math

import numpy as np

from wordprior.core.arrays import Float64s, Int64s
from wordprior.core.kernels import inlined, kernel
from wordprior.core.sequence.trellis import Trellis


@inlined
def _log_add(one: float, other: float) -> float:
    high, low = max(one, other), min(one, other)
    return high + math.log1p(math.exp(low - high)) if low - high > -40 else high


@kernel
def sum_in_logs(
    trellis: Trellis,
    first: int,
    alphas: Float64s,
    betas: Float64s,
    ahead: Float64s,
    choice_counts: Float64s,
    choice_at: Int64s,
    edge_counts: Float64s,
    logprobs: Float64s,
) -> None:
    """Does the sequences whose logprob is NaN. With no room for betas, there is only the forward pass."""
    nodes, edges = trellis.nodes, trellis.edges
    for sequence in range(len(logprobs)):
        if not math.isnan(logprobs[sequence]):
            continue
        start, end = trellis.sequences[first + sequence], trellis.sequences[first + sequence + 1]
        alphas[0], before, width, logprobs[sequence] = 0.0, 0, 1, 0.0
        for position in range(start, end):
            groups, choices = trellis.groups[position], trellis.choices[position]
            here, total = before + width if len(betas) else len(alphas) // 2 - before, -np.inf
            for node in range(groups * choices):
                alpha, choice = -np.inf, node % choices
                for source in range(node // choices, width, groups):
                    edge = edges[trellis.edge_at[position] + source * choices + choice]
                    if edge > 0:
                        alpha = _log_add(alpha, alphas[before + source] + math.log(edge))
                alphas[here + node] = alpha + math.log(nodes[trellis.node_at[position] + choice])
                total = _log_add(total, alphas[here + node])
            before, width = here, groups * choices
            logprobs[sequence] += total
            if not total > -np.inf:
                break
            for node in range(width):
                alphas[here + node] -= total
        if not len(betas) or not logprobs[sequence] > -np.inf:
            continue
        for node in range(width):
            betas[node] = 0.0
        for position in range(end - 1, start - 1, -1):
            groups, choices, here = trellis.groups[position], trellis.choices[position], before
            for node in range(groups * choices):
                choice_counts[choice_at[position] + node % choices] += math.exp(alphas[here + node] + betas[node])
                ahead[node] = betas[node] + math.log(nodes[trellis.node_at[position] + node % choices])
            width = trellis.groups[position - 1] * trellis.choices[position - 1] if position > start else 1
            before, total = here - width, -np.inf
            for source in range(width):
                beta, row, target = -np.inf, trellis.edge_at[position] + source * choices, source % groups * choices
                for choice in range(choices):
                    if edges[row + choice] > 0:
                        beta = _log_add(beta, math.log(edges[row + choice]) + ahead[target + choice])
                betas[source], total = beta, _log_add(total, alphas[before + source] + beta)
            for source in range(width):
                betas[source] -= total
                row, target = trellis.edge_at[position] + source * choices, source % groups * choices
                for choice in range(choices if len(edge_counts) else 0):
                    if edges[row + choice] > 0:
                        onward = math.log(edges[row + choice]) + ahead[target + choice]
                        edge_counts[row + choice] += math.exp(alphas[before + source] + onward - total)
