"""What every economy is built on: its base classes, keywords, instruments and drawing."""
