# Every target sets up what it needs: uv under .tools, the environment under .venv and, as root, system packages.
UV := .tools/uv/bin/uv
PYTEST := pytest $(ARGS)
SYSTEM_PACKAGES := apt-utils debian-archive-keyring git iproute2 mmdebstrap openssh-client socat systemd-container
ROOT := $(filter 0,$(shell id -u))

export PATH := $(CURDIR)/.venv/bin:$(PATH)
# The Debian release of the throwaway hosts: bookworm (12) or trixie (13).
export BATCHYARD_SUITE := $(or $(SUITE),$(BATCHYARD_SUITE),bookworm)

.PHONY: test lint unit integration soak bench demo system clean

test: lint unit
ifneq ($(ROOT)$(CI),)
	$(MAKE) --no-print-directory integration
else
	$(PYTEST) tests/integration -m "not hosts and not soak"
	@echo "Left out, because they need root: the tests on throwaway hosts, molecule among them."
endif

lint: .venv/ready
	ruff check
	ruff format --check
	mypy
	ansible-lint --offline --profile production

unit: .venv/ready
	$(PYTEST) tests/unit -q -m "not soak"

integration: .venv/ready system
	$(PYTEST) tests/integration -m "not soak" -n 3 --dist loadfile --durations 10

soak: .venv/ready system
	$(PYTEST) tests/unit tests/integration -m soak

bench: .venv/ready system
	python -m tests.benchmarks $(ARGS)

demo: .venv/ready system
	python -m tests.hosts.demo

system:
	@test -n "$(ROOT)" || { echo "Throwaway hosts need root." >&2; exit 1; }
	@dpkg -s $(SYSTEM_PACKAGES) >/dev/null 2>&1 || { apt-get update -q && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $(SYSTEM_PACKAGES); }

$(UV):
	python3 -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv

.venv/ready: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python python3 .venv
	$(UV) pip install --quiet --python .venv --editable . --group dev
	touch $@

clean:
	rm -rf .tools .venv dist
