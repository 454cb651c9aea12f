"""The one run loop, and the folder that it keeps."""
