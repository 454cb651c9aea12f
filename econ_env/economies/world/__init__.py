"""Gather-Trade-Build, the world of Zheng et al., The AI Economist (arXiv 2004.13332)."""
