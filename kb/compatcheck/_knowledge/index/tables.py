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


class NamingRow(SQLModel, table=True):
    """A key of a record's `names`."""

    __tablename__ = "naming"

    name: str = Field(primary_key=True)
    entry: str = Field(primary_key=True, foreign_key="entry.id")


class LibraryRow(SQLModel, table=True):
    """A library with a history. `modules` and `releases` are words parted by spaces; `digest` is that of its file."""

    __tablename__ = "library"

    name: str = Field(primary_key=True)
    modules: str
    releases: str
    digest: str


class ChangeRow(SQLModel, table=True):
    """The owners and the states on one line of a history."""

    __tablename__ = "change"

    id: int = Field(primary_key=True)
    owners: str
    states: str


class NameRow(SQLModel, table=True):
    """A name in a history. `changes` lists, in JSON, the ids of the lines that it is on."""

    __tablename__ = "name"
    __table_args__ = ({"sqlite_with_rowid": False},)

    library: str = Field(primary_key=True, foreign_key="library.name")
    kind: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    changes: str
