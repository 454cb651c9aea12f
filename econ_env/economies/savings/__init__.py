"""Households who work, save and face risk: the economy of Aiyagari (1994), with chosen hours."""
