# Every target sets up what it needs: uv under .tools, the environment under .venv and, as root, system packages.
UV := .tools/uv/bin/uv
PYTEST := pytest $(ARGS)
QUICK := not soak and not matrix
SYSTEM_PACKAGES := apt-utils debian-archive-keyring git iproute2 mmdebstrap openssh-client socat systemd-container
ROOT := $(filter 0,$(shell id -u))
DIST := dist

export PATH := $(CURDIR)/.venv/bin:$(PATH)
# The Debian release of the throwaway hosts: bookworm (12) or trixie (13).
export BATCHYARD_SUITE := $(or $(SUITE),$(BATCHYARD_SUITE),bookworm)

.PHONY: test lint unit integration sanity matrix other-core soak bench demo docs snapshot dist bytecode system clean

test: .venv/ready
	$(MAKE) --no-print-directory --jobs 2 --output-sync lint unit
ifneq ($(ROOT)$(CI),)
	$(MAKE) --no-print-directory integration
else
	$(PYTEST) tests/integration -m "not hosts and $(QUICK)" -n 3 --dist loadfile
	@echo "Left out, because throwaway hosts need root (file: number of tests):"
	@pytest tests/integration -m "hosts and $(QUICK)" --collect-only -qq --disable-warnings
endif

lint: .venv/ready
	ruff check
	ruff format --check
	mypy
	vermin --target=3.6- --violations --no-tips --quiet plugins/module_utils plugins/modules
	ansible-lint --offline --profile production

unit: .venv/ready
	$(PYTEST) tests/unit -q -m "$(QUICK)"

integration: bytecode system
	$(PYTEST) tests/integration -m "$(QUICK)" -n 3 --dist loadfile --durations 10

sanity: .venv/ready
	$(PYTEST) tests/integration/release/test_publishing.py

# CI=true makes a Python that cannot be had a failure.
matrix: .venv/ready system
	CI=true $(PYTEST) tests/integration/release/test_installed.py -v -n 2

# The tests of what runs on the control node, under another ansible-core: make other-core CORE=2.15
other-core: .venv/ready system
	python -m tests.tools.environments "$(CORE)" .tools/core-$(CORE)
	BATCHYARD_ANSIBLE_BIN=$(CURDIR)/.tools/core-$(CORE)/bin $(PYTEST) -m "$(QUICK)" -n 3 --dist loadfile \
		$(addprefix tests/integration/,awx cluster fleet maintenance oar/test_inventory.py)

soak: bytecode system
	$(PYTEST) tests/unit tests/integration -m "soak or story" -n 3 --dist loadfile

bench: .venv/ready system
	python -m tests.benchmarks $(ARGS)

demo: .venv/ready system
	python -m tests.hosts.demo

docs: .venv/ready
	python -m tools.reference
	python -m tools.pbs_attributes
	python -m tools.accounting_keys

snapshot: .venv/ready
	python -m tools.interface

dist: .venv/ready
	ansible-galaxy collection build --force --output-path $(DIST)
	$(UV) build --quiet --wheel --python .venv --out-dir $(DIST)

# The hosts see this code read-only, and would compile it at each call.
bytecode: .venv/ready
	python -m compileall -q plugins/module_utils plugins/modules tests/hosts tests/standins

system:
	@test -n "$(ROOT)" || { echo "Throwaway hosts need root." >&2; exit 1; }
	@dpkg -s $(SYSTEM_PACKAGES) >/dev/null 2>&1 || { apt-get update -q && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $(SYSTEM_PACKAGES); }

$(UV):
	python3 -m venv .tools/uv
	.tools/uv/bin/pip install --quiet "uv~=0.13.0"

.venv/ready: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python python3 .venv
	$(UV) pip install --quiet --python .venv --editable . --group dev
	touch $@

clean:
	rm -rf .tools .venv dist
