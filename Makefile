# Each target sets up what it needs. The machine needs only Python 3 and make.

PYTHON ?= python3
UV := $(or $(shell uv --version >/dev/null 2>&1 && command -v uv),.tools/bin/uv)
RUN := $(UV) run --frozen
# Where Python may not cache bytecode itself, every start would take twice as long.
export UV_COMPILE_BYTECODE ?= 1

.PHONY: demo test lint setup

demo: | $(UV)
	$(RUN) --no-dev emberwatch demo

test: | $(UV)
	$(RUN) --all-extras pytest $(PYTEST_ARGS)

lint: | $(UV)
	$(RUN) --all-extras ruff check .
	$(RUN) --all-extras ruff format --check .
	$(RUN) --all-extras mypy
	$(RUN) --all-extras lint-imports

# Everything for development. It fails if uv.lock is behind pyproject.toml.
setup: | $(UV)
	$(UV) sync --locked --all-extras

# Debian's Python may have either of pip and venv without the other.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --upgrade --target .tools uv \
		|| { $(PYTHON) -m venv --clear .tools && .tools/bin/pip install --quiet uv; }
