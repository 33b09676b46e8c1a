# The first Python for which every dependency has wheels, if there is one.
HAS_WHEELS := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))
PYTHON ?= $(or $(shell for name in python3 python python3.14 python3.13 python3.12 python3.11; do \
	$$name -c "$(HAS_WHEELS)" 2>/dev/null && echo $$name && break; done),python3)
VENV ?= .venv
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := $(VENV)/$(SCRIPTS)
PIP := -m pip install --quiet --disable-pip-version-check
# Some pinned versions have no wheels for an Intel Mac, or for a new Python.
INSTALL = $(BIN)/python $(PIP) --only-binary :all: -c constraints.txt -e "$(1)" || { \
	echo "The pinned versions cannot be installed here. Trying the newest that can."; \
	$(BIN)/python $(PIP) --prefer-binary -e "$(1)"; }
# Slow tests that reach no other kernel than the rest do.
NO_NEW_KERNELS := (not test_guard.py or experts) and not (neither_looking or process_that_compiles \
	or a_restart or keep_curve or guarantees_hold or the_loop or beliefs_keep_up or test_user_model \
	or noise_does_no_harm or one_relation or a_block_plays or test_baseline_chances)

.PHONY: serve test test-bounds lint benchmarks web

# Flags go in ARGS: make serve ARGS="--port 9000"
serve: $(VENV)/.installed
	$(BIN)/cutwise serve $(ARGS)

# Compiling first spares each test process from doing the same. Many tests wait for a server or a
# browser, so three processes also serve two cores best.
test: $(VENV)/.installed-test $(VENV)/generator/.installed
	$(BIN)/python -m compileall -q solver service
	$(BIN)/python -c "import gc; gc.set_threshold(50_000); from cutwise.warm import warm_up; warm_up()"
	$(BIN)/python -m pytest -n 3 --dist loadfile $(ARGS)

# The kernels' tests, with every index checked. One process, so that they are compiled once,
# and with less optimising, which would take longer than it saves.
test-bounds: $(VENV)/.installed-test
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=1 $(BIN)/python -m pytest -p no:cacheprovider \
		tests/library/programs tests/library/learner tests/library/rules/test_guard.py \
		tests/library/session/test_growth.py tests/library/session/test_claims.py \
		-k "$(NO_NEW_KERNELS)" $(ARGS)

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache --no-logo

# All of them, or some: make benchmarks ARGS="records queue"
benchmarks: $(VENV)/.installed-test $(VENV)/.installed-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

# Rebuilds the page's bundled libraries. Only this needs Node.js.
web:
	cd web && npm install --ignore-scripts --no-audit --no-fund && npm run build

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Cutwise needs Python 3.11 or later. Try: make PYTHON=python3.12')"
	@echo "Installing Cutwise into $(VENV); the first time takes a minute or two."
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(call INSTALL,.)
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	@$(call INSTALL,.[$*])
	touch $@

# The generator of clients needs an older httpx and Typer, so it has an environment of its own.
$(VENV)/generator/.installed: tests/generator.txt | $(VENV)/.installed
	$(BIN)/python -m venv $(@D)
	$(@D)/$(SCRIPTS)/python $(PIP) -r $<
	touch $@
