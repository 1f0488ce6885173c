"""State that an earlier release wrote: how it is upgraded, and how it is read without that.

A format only adds to the one before it: tables, indexes, and columns that have a default. What the
stored tables lack is therefore all that there is to do, however old they are.
"""

from typing import Any

from sqlalchemy import Column, Connection, Table, cast, column, false, inspect, select
from sqlalchemy.schema import CreateColumn

from wordtide.stream.errors import StateError
from wordtide.stream.store import schema


def stored_format(connection: Connection, name: str) -> int | None:
    """None if there is no state. One from a later release is refused."""
    if not inspect(connection).has_table(schema.meta.name):
        return None
    found: int | None = connection.scalar(select(schema.meta.c.value).filter_by(key="format"))
    if found is not None and found > schema.FORMAT:
        raise StateError(f"the state in {name} has format {found}; it needs a later wordtide")
    return found


def upgrade(connection: Connection) -> None:
    """Both databases undo a change to a table with its transaction, so this is all or nothing."""
    schema.metadata.create_all(connection)
    for table in schema.metadata.sorted_tables:
        stored = _stored_columns(connection, table)
        for missing in (one for one in table.columns if one.name not in stored):
            definition = CreateColumn(missing).compile(connection)
            connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD COLUMN {definition}")
        for index in table.indexes:
            index.create(connection, checkfirst=True)
    connection.execute(schema.meta.delete().filter_by(key="format"))
    connection.execute(schema.meta.insert().values(key="format", value=schema.FORMAT))


def stand_ins(connection: Connection) -> list[str]:
    """Statements that hide each old table behind a temporary view of what `upgrade` would make.

    The views end with the reader's transaction, so the state stays as its own release needs it.
    """
    statements = []
    for table in schema.metadata.sorted_tables:
        stored = _stored_columns(connection, table)
        if stored.issuperset(table.columns.keys()):
            continue
        query = select(*(column(c.name) if c.name in stored else _default(c) for c in table.c))
        literal = query.compile(connection, compile_kwargs={"literal_binds": True})
        rest = f"FROM {_qualified(connection, table)}" if stored else f"WHERE {false()}"
        statements.append(f"CREATE TEMPORARY VIEW {table.name} AS {literal} {rest}")
    return statements


def _stored_columns(connection: Connection, table: Table) -> set[str]:
    tables = inspect(connection)
    found = tables.get_columns(table.name) if tables.has_table(table.name) else []
    return {one["name"] for one in found}


def _default(missing: Column[Any]) -> Any:
    kind = getattr(missing.type, "impl", missing.type)
    return cast(getattr(missing.server_default, "arg", None), kind).label(missing.name)


def _qualified(connection: Connection, table: Table) -> str:
    """SQLite would take the bare name for the view's own."""
    return f"main.{table.name}" if connection.dialect.name == "sqlite" else table.name
