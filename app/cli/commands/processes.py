"""Commands that draw from Dirichlet and Pitman-Yor processes."""

from collections import Counter
from typing import Annotated

import typer

from wordprior.app.cli.client import Client, Json
from wordprior.app.cli.command import command

_PANEL = "Processes"

Concentration = Annotated[float, typer.Option(help="α: the higher, the more evenly the mass is spread.")]
Discount = Annotated[float, typer.Option(help="d, from 0 (Dirichlet) to below 1 (Pitman-Yor).")]
Seed = Annotated[int, typer.Option(help="Another seed gives another draw.")]
Sticks = Annotated[int, typer.Option(help="How many pieces to break off.")]


def _draw(client: Client, process: str, concentration: float, discount: float, seed: int, **sizes: object) -> Json:
    body = {"concentration": concentration, "discount": discount, "seed": seed, **sizes}
    return client.request("POST", f"/v1/processes/{process}", body)


@command(_PANEL, "stick-breaking")
def stick_breaking(
    client: Client, sticks: Sticks = 20, concentration: Concentration = 1, discount: Discount = 0, seed: Seed = 0
) -> None:
    """Break a stick into the weights of a process."""
    reply = _draw(client, "stick-breaking", concentration, discount, seed, sticks=sticks)
    pieces = enumerate(zip(reply["weights"], reply["expected_weights"], strict=True), 1)
    rows = [{"piece": piece, "weight": weight, "expected": expected} for piece, (weight, expected) in pieces]
    client.show(reply, [*rows, {"piece": "remainder", "weight": reply["remainder"]}], ["piece", "weight", "expected"])


@command(_PANEL, "chinese-restaurant")
def chinese_restaurant(
    client: Client,
    customers: Annotated[int, typer.Option(help="How many to seat.")] = 100,
    concentration: Concentration = 1,
    discount: Discount = 0,
    seed: Seed = 0,
) -> None:
    """Seat customers, and list the tables' sizes."""
    reply = _draw(client, "chinese-restaurant", concentration, discount, seed, customers=customers)
    rows = [{"table": table, "customers": size} for table, size in enumerate(reply["table_sizes"])]
    client.show(reply, rows, ["table", "customers"])


@command(_PANEL, "dirichlet-process")
def dirichlet_process(
    client: Client,
    values: Annotated[list[str] | None, typer.Argument(help="An even base over these, not a standard normal.")] = None,
    sticks: Sticks = 20,
    samples: Annotated[int, typer.Option(help="How many samples to take from the draw.")] = 100,
    concentration: Concentration = 1,
    discount: Discount = 0,
    seed: Seed = 0,
) -> None:
    """Draw a distribution, and count the samples that fall on each of its atoms."""
    base = {"type": "discrete", "values": values} if values else {"type": "gaussian"}
    reply = _draw(client, "dirichlet-process", concentration, discount, seed, base=base, sticks=sticks, samples=samples)
    counts: Counter[str | float] = Counter(reply["samples"])
    atoms = zip(reply["atoms"], reply["weights"], strict=True)
    rows = [{"atom": atom, "weight": weight, "samples": counts.pop(atom, 0)} for atom, weight in atoms]
    rest = {"atom": "remainder", "weight": reply["remainder"], "samples": counts.total()}
    client.show(reply, [*rows, rest], ["atom", "weight", "samples"])
