"""Bringing state that an earlier release wrote up to today's format.

A format only adds to the one before it: tables, indexes, and columns that have a default. What the
stored tables lack is therefore all that there is to do, however old they are.
"""

from sqlalchemy import Column, Connection, Table, inspect
from sqlalchemy.schema import CreateColumn

from wordtide.stream.store import schema
from wordtide.stream.store.database import upsert


def upgrade(connection: Connection) -> None:
    """Both databases undo a change to a table with its transaction, so this is all or nothing."""
    schema.metadata.create_all(connection)
    for table in schema.metadata.sorted_tables:
        for column in _missing_columns(connection, table):
            definition = CreateColumn(column).compile(connection)
            connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD COLUMN {definition}")
        for index in table.indexes:
            index.create(connection, checkfirst=True)
    upsert(connection, schema.meta, [{"key": "format", "value": schema.FORMAT}])


def _missing_columns(connection: Connection, table: Table) -> list[Column[object]]:
    stored = {column["name"] for column in inspect(connection).get_columns(table.name)}
    return [column for column in table.columns if column.name not in stored]
