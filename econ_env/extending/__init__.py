"""How users add economies of their own."""
