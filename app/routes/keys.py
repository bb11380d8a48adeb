"""Query keys, which reach only named models' inference verbs."""

import secrets
import time
from typing import Annotated

from fastapi import Path

from wordprior.app.errors import NotFoundError, ServiceError
from wordprior.app.http.access import digest_of
from wordprior.app.http.json import new_router
from wordprior.app.http.problems import errors
from wordprior.app.schemas.common import Name, moment
from wordprior.app.schemas.keys import Key, KeyList, KeyRequest, NewKey
from wordprior.app.service import TheService
from wordprior.app.store.catalogue import Row
from wordprior.app.store.tables import keys

router = new_router("Keys")

KeyId = Annotated[Name, Path(alias="id", description="The key's id, from the reply that made it or from the list.")]


def _describe(row: Row) -> Key:
    return Key(id=row.id, name=row.name, models=row.models, created_at=moment(row.created_at))


@router.post("/keys", summary="Make a query key", status_code=201)
def create_key(service: TheService, body: KeyRequest) -> NewKey:
    """It is safe to hand to a front end: it cannot list, train, export or change anything."""
    if not service.settings.api_key:
        message = "This service asks for no key, so a query key would restrict nothing. Set WORDPRIOR_API_KEY first."
        raise ServiceError(403, "key_not_set", message)
    key = f"wpq_{secrets.token_urlsafe(24)}"
    values = {"id": secrets.token_hex(6), "digest": digest_of(key.encode()), "created_at": time.time()}
    with service.store.catalogue.change() as (connection, _):
        row = connection.execute(keys.insert().values(**values, **body.model_dump()).returning(keys)).one()
    service.settle()
    return NewKey(**_describe(row), key=key)


@router.get("/keys", summary="List query keys")
def list_keys(service: TheService) -> KeyList:
    """Without their secrets."""
    with service.store.catalogue.read() as connection:
        return {"keys": [_describe(row) for row in connection.execute(keys.select().order_by(keys.c.created_at))]}


@router.delete("/keys/{id}", summary="Revoke a query key", status_code=204, responses=errors(404))
def revoke_key(service: TheService, key_id: KeyId) -> None:
    """It has stopped working when the reply comes."""
    with service.store.catalogue.change() as (connection, _):
        if not connection.execute(keys.delete().where(keys.c.id == key_id)).rowcount:
            raise NotFoundError("key", key_id, "GET /v1/keys lists those there are.")
    service.settle()
