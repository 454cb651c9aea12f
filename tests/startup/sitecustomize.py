"""Every Python that the tests start runs this first, which saves a third of loading torch.

That time goes to the garbage collector, as it searches the libraries' objects again and again.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
