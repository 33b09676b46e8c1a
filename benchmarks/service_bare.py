"""The yardstick of `service_overhead`: a FastAPI route that commits one row and nothing else."""

import sys

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sqlalchemy import Column, Engine, Integer, MetaData, Table, Text, create_engine, event

rows = Table("rows", MetaData(), Column("id", Integer, primary_key=True), Column("node", Text))


class Row(BaseModel):
    node: str


def open_engine(path: str) -> Engine:
    engine = create_engine(f"sqlite:///{path}")

    @event.listens_for(engine, "connect")
    def configure(connection, _):
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")

    rows.create(engine)
    return engine


def create_app(engine: Engine) -> FastAPI:
    app = FastAPI()
    insert = rows.insert()

    @app.post("/rows")
    def add(row: Row):
        with engine.begin() as connection:
            connection.execute(insert, {"node": row.node})
        return {"node": row.node}

    return app


if __name__ == "__main__":
    path, port = sys.argv[1:]
    app = create_app(open_engine(path))
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning", timeout_keep_alive=600)
