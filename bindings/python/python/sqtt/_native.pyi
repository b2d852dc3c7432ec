from typing import final

__all__ = ["VERSION", "Batch", "Batches", "Table", "main", "table", "text"]

VERSION: str

@final
class Table:
    """The rows of a command, as an Arrow stream that can be read any number of times."""

    @property
    def column_names(self) -> list[str]: ...
    def batches(self) -> Batches:
        """Reads the rows a batch at a time."""
    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Batches:
    """An iterator over a table's batches."""

    def __iter__(self) -> Batches: ...
    def __next__(self) -> Batch: ...

@final
class Batch:
    """Some rows of a table, as an Arrow record batch."""

    def __arrow_c_array__(self, requested_schema: object | None = None) -> tuple[object, object]: ...
    def __len__(self) -> int: ...

def table(arguments: list[str], goes_on: bool) -> Table: ...
def text(arguments: list[str], goes_on: bool) -> bytes: ...
def main(arguments: list[str]) -> int: ...
