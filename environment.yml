# conda env create -f environment.yml && conda activate ml-workbook
# The ranges repeat those of pyproject.toml, and a test keeps the two in step.
name: ml-workbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anyascii>=0.3
  - cvxopt>=1.3
  - dateparser>=1.2
  - distributed>=2024.8
  - filelock>=3.15
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jinja2>=3.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - numba>=0.60
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - papermill>=2.6
  - pillow>=10
  - pooch>=1.8
  - psutil>=5.9
  - pytorch-cpu>=2.3
  - requests>=2.31
  - scikit-learn>=1.6
  - scipy>=1.13
  - seaborn>=0.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:  # the workbook itself, which brings the file readers, the book's builder and the test tools
      - -e .[dev]
