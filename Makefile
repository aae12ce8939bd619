PYTHON ?= python3.11
BIN := .venv/bin
READY := .venv/.ready
DEMO := runs/demo

.PHONY: demo test lint check-installs benchmark benchmark-speed benchmark-transformers benchmark-deployment benchmark-words benchmark-vocabulary benchmark-own-files

# A second run resumes an interrupted training, or goes straight to the table.
demo: $(READY)
	ALLENNLP_LOG_LEVEL=WARNING $(BIN)/allennlp train training_configs/bcn_dag.jsonnet \
		--include-package allennlp_budget -s $(DEMO) $(if $(wildcard $(DEMO)/config.json),--recover)
	$(BIN)/python -m benchmarks.demo $(DEMO)/model.tar.gz --write-texts $(DEMO)/reviews.jsonl
	$(BIN)/allennlp-budget report $(DEMO) $(DEMO)/reviews.jsonl -o $(DEMO)/report.html --force

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: demo
	$(BIN)/python -m benchmarks.speed $(DEMO)/model.tar.gz
	$(BIN)/python -m benchmarks.long_text $(DEMO)/model.tar.gz

benchmark-speed: $(READY)
	$(BIN)/pip install --quiet -c constraints.txt -e '.[peers]'
	$(BIN)/python -m benchmarks.headline

benchmark-transformers: $(READY)
	$(BIN)/python -m benchmarks.pieces

# EXPORT is a float export with auto, trained on IMDB.
benchmark-deployment: $(READY)
	$(BIN)/python -m benchmarks.deployment.load $(EXPORT)
	$(BIN)/python -m benchmarks.deployment.edge $(EXPORT)
	$(BIN)/python -m benchmarks.deployment.rows $(EXPORT)

check-installs:
	$(PYTHON) scripts/check_installs.py

benchmark-words: $(READY)
	$(BIN)/python -m benchmarks.words

benchmark-vocabulary: $(READY)
	$(BIN)/python -m benchmarks.vocabulary

benchmark-own-files: $(READY)
	$(BIN)/python -m benchmarks.own_files

$(READY): setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[train,serve,ray,benchmarks,demo,dev]'
	$(BIN)/pip install --quiet --no-deps allennlp==2.10.1 allennlp-models==2.10.1 fairscale==0.4.6
	touch $@
