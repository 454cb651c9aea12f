"""Does the AI Economist's gain survive adaptation?"""
