import numpy as np
import pytest

from tests.service import ok, refusal

PROCESSES = ["stick-breaking", "chinese-restaurant", "dirichlet-process"]


def draw(service, process, **body):
    return service.http.post(f"/v1/processes/{process}", json=body)


@pytest.mark.parametrize("process", PROCESSES)
def test_a_seed_fixes_the_draw(service, process):
    first, again, other = (ok(draw(service, process, seed=seed, concentration=5)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize(
    "body", [{"discount": 1}, {"discount": -0.1}, {"concentration": 0}, {"concentration": -0.6, "discount": 0.5}]
)
def test_parameters_out_of_range_are_refused(service, process, body):
    assert next(iter(body)) in refusal(draw(service, process, **body), 422)


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize(("concentration", "discount"), [(1e-300, 0), (1e9, 0), (-0.999998, 0.999999)])
def test_extreme_parameters_give_numbers(service, process, concentration, discount):
    reply = draw(service, process, concentration=concentration, discount=discount)
    assert reply.status_code == 200 and "null" not in reply.text


def test_the_restaurant_seats_everyone(service):
    reply = ok(draw(service, "chinese-restaurant", customers=3, concentration=1))
    assert np.bincount(reply["seating"]).tolist() == reply["table_sizes"]
    assert reply["expected_tables"] == pytest.approx(1 + 1 / 2 + 1 / 3)
    assert "customers" in refusal(draw(service, "chinese-restaurant", customers=100_001), 422)


def test_a_discrete_base(service):
    base = {"type": "discrete", "values": ["a", 2, 0.5], "weights": [1, 0, 1]}
    reply = ok(draw(service, "dirichlet-process", base=base, concentration=20))
    assert reply["atoms"] == base["values"] and set(reply["samples"]) == {"a", 0.5}
    assert sum(reply["weights"]) + reply["remainder"] == pytest.approx(1)
    assert "weights" in refusal(draw(service, "dirichlet-process", base=base | {"weights": [1]}), 422)
