"""Numbers as people read them."""

from decimal import Decimal


def written_out(value: float, digits: int = 6) -> str:
    """With this many significant digits at most, commas between thousands, and no exponent."""
    return f"{Decimal(f'{value + 0.0:.{digits}g}'):,f}"
