PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: serve test test-bounds lint benchmarks web

# Flags go in ARGS: make serve ARGS="--port 9000"
serve: $(VENV)/.installed
	$(BIN)/cutwise serve $(ARGS)

# Compiling first spares each test process from doing the same.
test: $(VENV)/.installed-test
	$(BIN)/python -c "from cutwise.warm import warm_up; warm_up()"
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

# The kernels' tests, with every index checked. Of the guard's, only the experts' have new kernels.
test-bounds: $(VENV)/.installed-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -n auto --maxprocesses 2 --dist loadfile \
		tests/library/programs tests/library/learner tests/library/rules/test_guard.py \
		-k "not test_guard.py or experts" $(ARGS)

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache --no-logo

# Installs what they need. Then run one: .venv/bin/python -m benchmarks.peers
benchmarks: $(VENV)/.installed-benchmarks

# Rebuilds the page's bundled libraries. Only this needs Node.js.
web:
	cd web && npm install --ignore-scripts --no-audit --no-fund && npm run build

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Cutwise needs Python 3.11 or later. Try: make PYTHON=python3.12')"
	@echo "Installing Cutwise into $(VENV); the first time takes a minute or two."
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) -e .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(INSTALL) -e ".[$*]"
	touch $@
