"""One JSON object a line, on standard error. Users' text and keys never go in."""

import logging
import traceback
from datetime import UTC, datetime

import orjson

_logger = logging.getLogger("wordprior")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote a document, so only its type and its place are logged.
            entry["exception"] = type(error).__name__
            entry["trace"] = [f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(error.__traceback__)]
        return orjson.dumps(entry).decode()


def configure(level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    _logger.setLevel(level)


def log(event: str, **fields: object) -> None:
    _logger.info(event, extra={"fields": fields})


def log_error(event: str, error: BaseException, **fields: object) -> None:
    _logger.error(event, exc_info=error, extra={"fields": fields})
