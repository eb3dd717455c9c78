# The evidence: this loader beside its peers, under real suites, and in benchmarks.

# 0 leaves out the Khronos loader, which comes in a 226 MB wheel.
ALL_PEERS ?= 1

# 1 adds the tests of the newest ROCm and Intel drivers, in a root of Debian sid.
SID ?= 0

# What the hosts of the matrix and the staged GPUs need.
HOST_PACKAGES := gdb libgc-dev libjemalloc2 libdrm-dev

CONFORMANCE_TEST = $(CARGO) test $(CARGO_FLAGS) --package conformance --test conformance -- --include-ignored --show-output

.PHONY: conformance test-slow compare host-matrix staged-gpus python-suites bench vector-add

conformance: test-aarch64 test-slow compare ## Run test-aarch64, test-slow and compare

test-slow: ## Run the scenarios and cldoctor's tests that are slow or need a download
	scripts/install-test-packages
	$(CARGO) test $(CARGO_FLAGS) --workspace --exclude wine --test scenarios --test doctor -- \
		--ignored --skip every_pair_of_faults_everywhere

compare: ## Compare with the peer loaders on real drivers, hosts, suites and other C libraries (SID=1: more)
	scripts/install-test-packages piglit python3-pip $(HOST_PACKAGES)
	ALL_PEERS=$(ALL_PEERS) $(CONFORMANCE_TEST) --skip python_suites:: \
		$(if $(filter 1,$(ALL_PEERS)),,--skip intels_cpu_runtime) $(if $(filter 1,$(SID)),,--skip on_sid)

host-matrix: ## Run only the matrix of hosts and drivers against ocl-icd (a part: HOSTS=gdb,fork MATRIX_COLUMNS=2.28)
	scripts/install-test-packages $(HOST_PACKAGES)
	$(CONFORMANCE_TEST) matrix::

staged-gpus: ## Run only ROCm and Intel's driver on staged GPUs (SID=1: the newest too)
	scripts/install-test-packages $(HOST_PACKAGES)
	$(CONFORMANCE_TEST) gpus:: $(if $(filter 1,$(SID)),,--skip on_sid)

python-suites: ## Run numpy's and scipy's tests before and after `cldoctor enable`
	$(CONFORMANCE_TEST) python_suites::

# The test packages include drivers, which would change what ROWS=machine measures.
bench: ## Measure speed, memory and size against the peer loaders (ROWS=calls, start, switch, other, doctor, long, machine or windows)
	$(if $(filter machine,$(firstword $(ROWS))),,scripts/install-test-packages)
	ALL_PEERS=$(ALL_PEERS) $(CARGO) run $(CARGO_FLAGS) --quiet --package conformance --bin bench -- $(ROWS)

vector-add: $(LIBRARY)
	@$(CARGO) rustc $(CARGO_FLAGS) --package conformance --features cl-sys --bin vector-add -- -L '$(abspath $(STAGE))/lib'
	@install -C -D $(CARGO_TARGET_DIR)/debug/vector-add $(FIXTURES)/vector-add
