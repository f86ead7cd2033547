name: Set up reportgen
description: Install this project's requirements, reportgen, and what the PDF needs.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.12"
    - shell: bash
      env:
        # Anything that pip can install: git+https://…, or the path of a clone. Empty if requirements.txt brings it.
        SOURCE: "@SOURCE@"
      run: |
        if [ -f requirements.txt ]; then pip install -r requirements.txt; fi
        if [ -n "$SOURCE" ]; then pip install "$SOURCE"; fi
        if ! command -v reportgen; then
          echo "::error::Set SOURCE in .github/actions/reportgen/action.yml to where reportgen is installed from."
          exit 1
        fi
        sudo apt-get update -qq
        sudo apt-get install -y -qq libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
        reportgen doctor
