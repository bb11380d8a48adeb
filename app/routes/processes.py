"""The processes behind the nonparametric models, to look at. They need no model."""

from typing import Annotated, Any

import numpy as np
from fastapi import Body
from starlette.responses import Response

from wordprior.app.http.json import json_response, new_router
from wordprior.app.schemas.processes import (
    BrokenSticks,
    DrawnDistribution,
    DrawRequest,
    GaussianBase,
    Seating,
    SeatingRequest,
    StickBreakingRequest,
)
from wordprior.core.nonparametric import processes

router = new_router("Processes")


def _example(**body: object) -> Any:
    return Body(examples=[body])


@router.post("/processes/stick-breaking", summary="Break a stick", response_model=BrokenSticks)
def stick_breaking(request: Annotated[StickBreakingRequest, _example(concentration=5, sticks=10)]) -> Response:
    """The weights of a Dirichlet or Pitman-Yor process, as pieces broken off a stick of length 1."""
    parameters = request.sticks, request.concentration, request.discount
    sticks = processes.break_sticks(*parameters, np.random.default_rng(request.seed))
    return json_response({**sticks._asdict(), "expected_weights": processes.expected_weights(*parameters)})


@router.post("/processes/chinese-restaurant", summary="Seat a Chinese restaurant", response_model=Seating)
def chinese_restaurant(request: Annotated[SeatingRequest, _example(customers=50, discount=0.5)]) -> Response:
    """Each customer joins a table of n with weight n − d, or opens one with weight α + d times the open tables."""
    parameters = request.customers, request.concentration, request.discount
    seating = processes.seat_customers(*parameters, np.random.default_rng(request.seed))
    sizes, growth = np.bincount(seating), processes.expected_tables(*parameters)
    tables = {"table_sizes": sizes, "tables": len(sizes), "expected_tables": growth[-1], "expected_growth": growth}
    return json_response({"seating": seating, **tables})


@router.post("/processes/dirichlet-process", summary="Draw a distribution", response_model=DrawnDistribution)
def dirichlet_process(request: Annotated[DrawRequest, _example(concentration=3, sticks=30, samples=10)]) -> Response:
    """A random distribution from a Dirichlet or Pitman-Yor process, and samples from that distribution."""
    random, base = np.random.default_rng(request.seed), request.base
    parameters = request.sticks, request.samples, request.concentration, request.discount, random
    if isinstance(base, GaussianBase):
        draw = processes.draw_distribution(lambda size: random.normal(base.mean, base.deviation, size), *parameters)
        return json_response(draw._asdict())
    draw = processes.draw_over_values(np.array(base.weights or [1.0] * len(base.values)), *parameters)
    return json_response({**draw._asdict(), "atoms": base.values, "samples": [base.values[i] for i in draw.samples]})
