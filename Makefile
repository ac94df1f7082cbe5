PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install browser

demo: install
	$(BIN)/supportcrawl demo

test: install browser
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

# pip prefers a CPU build of the pinned torch (2.x.y+cpu) wherever it can see one.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# The tests render pages in a real Chromium: an installed one, the system's package, or Playwright's own.
browser: install
	@command -v chromium chromium-browser google-chrome >/dev/null \
	  || { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get -qq update && apt-get -qq install -y chromium; } \
	  || $(BIN)/playwright install chromium
