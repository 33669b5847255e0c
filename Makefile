PYTHON ?= python3
VENV ?= .venv
PROFILE ?= h100-eks
NODES ?= 2

export PATH := $(abspath $(VENV))/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/collections

.PHONY: setup demo validate test test-versions interop soak lint bench sandbox-up sandbox-down

setup: $(VENV)/.complete

$(VENV)/.complete: requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Set PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement requirements-dev.txt
	touch $@

demo: setup
	python -m sandbox.demo

validate: setup
	ansible-playbook validate.yml -e 'recipe="$(RECIPE)"' $(ARGS)

# Container tests mostly wait, so more of them than there are cores run at once.
test: setup
	pytest --numprocesses 2 tests/unit tests/playbooks tests/control_plane
	pytest --numprocesses 7 tests/containers -m 'not quiet'
	pytest tests/containers -m quiet

# The newest ansible-core needs a newer Python than the oldest does.
NEWEST_PYTHON ?= python3.13
test-versions: setup
	$(MAKE) setup VENV=.cache/oldest
	.cache/oldest/bin/pip install --quiet 'ansible-core==2.18.*'
	$(MAKE) test VENV=.cache/oldest
	$(MAKE) setup VENV=.cache/newest PYTHON=$(NEWEST_PYTHON)
	.cache/newest/bin/pip install --quiet --upgrade ansible-core
	$(MAKE) test VENV=.cache/newest

interop: setup
	pytest -rP tests/interop

soak: setup
	pytest --numprocesses 3 -rP tests/soak

lint: setup
	ruff check
	ruff format --check
	mypy -p ansible_collections.perfgate.gpu.plugins -p sandbox -p benchmarks
	ansible-lint --offline --profile production
	ansible-playbook perfgate.gpu.lint -e gate_recipe_paths=examples/overlays

bench: setup
	python -m benchmarks.loadgen
	python -m benchmarks.overhead
	python -m benchmarks.recipes
	python -m benchmarks.nccl_log
	python -m benchmarks.fleet_blame 101 202 303 404 505
	python -m benchmarks.scale

sandbox-up: setup
	python -m sandbox up --profile $(PROFILE) --nodes $(NODES)

sandbox-down: setup
	python -m sandbox down
