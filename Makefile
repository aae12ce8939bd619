PYTHON ?= python3.11
BIN := .venv/bin
INSTALLED := .venv/.installed
READY := .venv/.ready
DEMO := runs/demo
ROUNDS ?= 50000

.PHONY: demo test lint fuzz check-installs benchmark benchmark-speed benchmark-labels

# A second run resumes an interrupted training, or goes straight to the table.
demo: $(READY)
	ALLENNLP_LOG_LEVEL=WARNING $(BIN)/allennlp train training_configs/bcn_dag.jsonnet \
		--include-package allennlp_budget -s $(DEMO) $(if $(wildcard $(DEMO)/config.json),--recover)
	$(BIN)/python -m benchmarks.demo $(DEMO)/model.tar.gz --write-texts $(DEMO)/reviews.jsonl \
		--cache $(DEMO)/cache --results $(DEMO)/results $(ARGS)
	$(BIN)/allennlp-budget report $(DEMO) $(DEMO)/reviews.jsonl -o $(DEMO)/report.html --force

# The tests start many Pythons, and each would otherwise compile the package again.
test: $(READY)
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The demo's table, for the docs. It needs no local data.
benchmark: ARGS += --results benchmarks/results
benchmark: demo

# Also training, words, vocabulary, transformers, promises, deployment, own-files, and docs for the docs' tables.
benchmark-%: $(READY)
	$(BIN)/python -m benchmarks.$(subst -,_,$*) $(ARGS)

benchmark-speed benchmark-labels benchmark-corpora: benchmark-%: $(READY)
	$(BIN)/pip install --quiet -c constraints.txt -e '.[peers]'
	$(BIN)/python -m benchmarks.$* $(ARGS)

# On a copy of the package, built with AddressSanitizer and UndefinedBehaviorSanitizer. It needs GCC.
fuzz: $(READY)
	rm -rf build/fuzz && mkdir -p build/fuzz
	git ls-files | tar -c --no-recursion -T - | tar -x -C build/fuzz
	cd build/fuzz && CFLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-wrapv' \
		$(abspath $(BIN))/python setup.py --quiet build_ext --inplace
	cd build/fuzz && LD_PRELOAD=$$(gcc -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0 \
		PYTHONMALLOC=malloc $(abspath $(BIN))/python -m tests.core.fuzz $(ROUNDS)

check-installs:
	$(PYTHON) scripts/check_installs.py

# A compiled module hides its source, so it is built again whenever that changes.
$(READY): $(INSTALLED) setup.py $(shell grep -rlE '^(import cython|cdef )' --include='*.py' --include='*.pxd' allennlp_budget) $(wildcard allennlp_budget/core/tables/*.h)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

$(INSTALLED): setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[train,serve,parquet,datatrove,endpoint,ray,benchmarks,demo,dev]'
	$(BIN)/pip install --quiet --no-deps allennlp==2.10.1 allennlp-models==2.10.1 fairscale==0.4.6
	touch $@
