"""The built-in economies. Their files have the same names, and nothing below imports them."""
