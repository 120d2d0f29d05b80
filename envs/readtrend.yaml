# All that readtrend depends on. pip brings what conda-forge lacks, or may lack in a late version.
name: readtrend
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - beautifulsoup4>=4.13.1
  - jinja2>=3.1
  - numba>=0.61
  - numpy>=2.1
  - openpyxl>=3.1
  - psutil>=5.9
  - pyarrow>=22
  - pydantic>=2.8
  - pyyaml>=6
  - scipy>=1.14
  - xopen>=2.0.1
  - zstandard>=0.23
  - pip
  - pip:
      - cyvcf2>=0.33
      - deflate>=0.8
      - pandas>=3.1
      - pysam>=0.24
      - snakemake>=9.16,<9.28
