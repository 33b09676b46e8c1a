"""Alembic's entry point. `store.migrate` hands it a connection with a transaction open."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
