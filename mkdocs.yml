site_name: econ-env
strict: true
use_directory_urls: false  # so that the built pages also open from a folder
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from a CDN
extra_css: [tables.css]
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - Environments: [labor.md, dynamic.md, flat.md, savings.md, world.md, learning.md, multi-agent.md]
  - Your own economy: [own-economy.md, calibration.md, reform.md, new-economy.md]
  - Training: [curricula.md, sb3.md, runs.md, two-level.md, tuning.md]
  - Judging: [scoring.md, suite.md, results.md, limits.md]
  - Reference: [keywords.md, ai-economist.md, api.md, architecture.md, contributing.md]
