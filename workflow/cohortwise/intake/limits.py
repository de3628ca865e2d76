"""The sizes beyond which a table is refused."""

from cohortwise.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 2_000_000
MAX_COUNT = 2_000_000_000  # Stan's integers have 32 bits
MAX_TITLE_ROWS = 200


def check_size(name: str, size: int, limit: int, what: str) -> None:
    """Refuse a table with more than `limit` rows or bytes."""
    if size > limit:
        raise InputError(
            f"{name} has {size:,} {what}, and the limit is {limit:,}. "
            "Add its rows up to one for each unit and period, and leave out the columns that the study does not use."
        )
