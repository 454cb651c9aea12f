"""These tests need the libraries that `make clients` installs."""

from importlib.util import find_spec

collect_ignore_glob = [] if find_spec("ray") and find_spec("torchrl") else ["test_*.py"]
