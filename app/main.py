"""The application, for `uvicorn wordprior.app.main:app`. Its settings come from WORDPRIOR_* variables."""

import logging

from wordprior.app import logs
from wordprior.app.application import create_app
from wordprior.app.memory import collect_rarely
from wordprior.app.settings import Settings

collect_rarely()
logs.configure(logging.INFO)
app = create_app(Settings())
