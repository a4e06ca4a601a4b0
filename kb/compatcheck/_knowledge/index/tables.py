"""The tables of the index. `read` queries them with plain sqlite3, since importing SQLModel costs half a second."""

from sqlmodel import Field, SQLModel


class EntryRow(SQLModel, table=True):
    """A record or pairing as JSON. `condition` is a record's `when`, a clause a line; a pairing has none."""

    __tablename__ = "entry"

    id: str = Field(primary_key=True)
    shape: str
    main: str | None = Field(index=True)
    condition: str
    body: str


class MentionRow(SQLModel, table=True):
    __tablename__ = "mention"

    subject: str = Field(primary_key=True)
    entry: str = Field(primary_key=True, foreign_key="entry.id")


class ReceiptRow(SQLModel, table=True):
    __tablename__ = "receipt"

    entry: str = Field(primary_key=True, foreign_key="entry.id")
    body: str


class DocumentRow(SQLModel, table=True):
    """Any other TOML file of the data folder, as JSON."""

    __tablename__ = "document"

    name: str = Field(primary_key=True)
    body: str
