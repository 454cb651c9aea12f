site_name: econ-env
strict: true
use_directory_urls: false  # so that the built pages also open from a folder
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from a CDN
  navigation_depth: 3
extra_css: [tables.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_toc_entry: false
            show_source: false
            show_bases: false
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            line_length: 100
            docstring_options: {returns_multiple_items: false}
            filters: ["!^_", "^__call__$"]
            # Those that a public class gets from a base class that is not public.
            inherited_members:
              [bounds, moves_at, settles_at, reaches, best_rates, best_flat_rates, incomes,
               cumulative, step, render]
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
  - Reference: [glossary.md, keywords.md, ai-economist.md, api.md, architecture.md, contributing.md]
