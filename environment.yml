# conda env create -f environment.yml && conda activate condlib && condlib reproduce --out .
name: condlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - make
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
