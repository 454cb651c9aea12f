"""A run, the only unit of work: it is built from a config, driven, judged and published."""
