site_name: ecbatch
site_dir: build/site
strict: true
theme: readthedocs
validation:
  nav:
    omitted_files: warn
  links:
    anchors: warn
    not_found: info  # Some lead out of docs/, and tests/project/test_docs.py checks them all.

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            filters: ["!^_"]
            heading_level: 3
            show_bases: false
            show_overloads: false
            show_root_full_path: false
            show_root_toc_entry: false
            show_source: false

nav:
  - Guides:
      - index.md
      - from-gmssl.md
      - command.md
      - keys.md
      - conventions.md
      - ethereum.md
      - bitcoin.md
      - certificates.md
      - tokens.md
      - sums.md
      - sm9.md
      - batcher.md
      - service.md
      - dask.md
      - gpu-arrays.md
  - Reference:
      - install.md
      - api.md
      - operands.md
      - 25519-and-448.md
      - fields-and-curves.md
      - reference.md
  - Background:
      - performance.md
      - security.md
      - architecture.md
      - lanes.md
